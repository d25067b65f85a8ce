"""Builds one portable binary, and packs it with DuckDB's library as a wheel and as an archive. `build` starts this."""

import argparse
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GLIBC = "2.28"
MACOS = "11.0"
IS_LINUX = sys.platform == "linux"
LIBRARY = "libduckdb.so" if IS_LINUX else "libduckdb.dylib"
OTHER_COMMANDS = ("workbench-evaluate", "workbench-generate-data", "workbench-inference")
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense)([-_.].*)?", re.IGNORECASE)


@dataclass
class Built:
    binary: Path
    library: Path
    # The source folder of each crate that was compiled.
    crates: set[Path]


def main() -> None:
    parser = argparse.ArgumentParser(prog="release/build", description="Builds the wheel and the archive.")
    parser.add_argument("--profile", default="release", help="Cargo's profile; `dev` is quicker to build")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the folder to write to [default: dist]")
    options = parser.parse_args()
    built = compile_binary(ROOT, options.profile)
    refuse_local_paths(built)
    for path in pack(built, options.output.absolute()):
        print(f"wrote `{path}`, {path.stat().st_size / 1e6:.0f} MB")


def compile_binary(checkout: Path, profile: str) -> Built:
    target = rustc("host-tuple")
    stand_ins = {
        checkout: "/workbench",
        cargo_home(): "/cargo",
        Path(rustc("sysroot")): "/rust",
        Path(os.environ["CARGO_TARGET_DIR"]): "/target",
    }
    mappings = [f"{folder}={stand_in}" for folder, stand_in in stand_ins.items()]
    variables = {
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(["-Cstrip=symbols", *(f"--remap-path-prefix={it}" for it in mappings)]),
        "CFLAGS": shlex.join(f"-ffile-prefix-map={it}" for it in mappings),
        "CC_SHELL_ESCAPED_FLAGS": "1",
        "MACOSX_DEPLOYMENT_TARGET": MACOS,
        "WORKBENCH_PORTABLE": "1",
    }
    command = (
        ["cargo", "zigbuild", f"--target={target}.{GLIBC}"] if IS_LINUX else ["cargo", "build", f"--target={target}"]
    )
    command += ["--locked", f"--profile={profile}", "--package=workbench", "--bin=workbench"]
    printed = output_of([*command, "--message-format=json-render-diagnostics"], checkout, variables)

    messages = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    searched = [Path(folder.removeprefix("native=")) for it in messages for folder in it.get("linked_paths", [])]
    return Built(
        binary=next(Path(it["executable"]) for it in messages if it.get("executable")),
        library=next(it / LIBRARY for it in searched if (it / LIBRARY).exists()),
        crates={Path(it["manifest_path"]).parent for it in messages if "manifest_path" in it},
    )


def refuse_local_paths(built: Built) -> None:
    content = built.binary.read_bytes()
    folders = [ROOT / "src", ROOT / "crates", cargo_home() / "registry", built.library.parent]
    for folder in [*folders, Path(rustc("sysroot")) / "lib", Path(os.environ["CARGO_TARGET_DIR"])]:
        if os.fsencode(folder) in content:
            sys.exit(f"error: the binary holds a path of this machine, `{folder}`")


def pack(built: Built, output: Path) -> list[Path]:
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch, "python")
        shutil.copytree(ROOT / "python", stage, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        programs = stage / "workbench_eval/bin"
        programs.mkdir()
        for source, name in ((built.binary, "workbench"), (built.library, LIBRARY)):
            shutil.copyfile(source, programs / name)
            (programs / name).chmod(0o755)
        shutil.copyfile(ROOT / "LICENSE", stage / "LICENSE")
        (stage / "THIRD-PARTY-LICENSES").write_text(third_party_licences(built.crates), encoding="utf-8")
        files = [*programs.iterdir(), stage / "LICENSE", stage / "THIRD-PARTY-LICENSES"]
        return [write_wheel(stage, version, output), write_archive(files, version, output)]


def write_wheel(stage: Path, version: str, output: Path) -> Path:
    system = f"manylinux_{GLIBC}" if IS_LINUX else f"macosx_{MACOS}"
    tag = f"{system}_{platform.machine()}".replace(".", "_")
    variables = {"WORKBENCH_VERSION": version, "WORKBENCH_PLATFORM": tag}
    output_of([sys.executable, "-m", "hatchling", "build", "--target=wheel", "--directory=dist"], stage, variables)
    (wheel,) = (stage / "dist").iterdir()
    if IS_LINUX:
        verdict = " ".join(output_of([sys.executable, "-m", "auditwheel", "show", str(wheel)]).split())
        found = re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)_', verdict)
        if not found or int(found[1]) > int(GLIBC.split(".")[1]):
            sys.exit(f"error: auditwheel does not agree with the tag `{tag}`: {verdict}")
    return Path(shutil.move(wheel, output / wheel.name))


def write_archive(files: list[Path], version: str, output: Path) -> Path:
    name = f"workbench-{version}-{rustc('host-tuple')}"
    path = output / f"{name}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        # The entries are made here, so that none names its owner on this machine.
        for file in sorted(files):
            entry = tarfile.TarInfo(f"{name}/{file.name}")
            entry.size = file.stat().st_size
            entry.mtime = int(file.stat().st_mtime)
            entry.mode = 0o755 if file.parent.name == "bin" else 0o644
            with file.open("rb") as content:
                archive.addfile(entry, content)
        for command in OTHER_COMMANDS:
            link = tarfile.TarInfo(f"{name}/{command}")
            link.type = tarfile.SYMTYPE
            link.linkname = "workbench"
            archive.addfile(link)
    return path


def third_party_licences(crates: set[Path]) -> str:
    """Each crate's licence by name, and then every licence file among their sources, fonts and C libraries included."""
    lines = [(ROOT / "release/notice.txt").read_text(encoding="utf-8")]
    users_by_text = defaultdict(list)
    for folder in sorted(crates):
        package = tomllib.loads((folder / "Cargo.toml").read_text(encoding="utf-8"))["package"]
        if package["name"].startswith("workbench"):
            continue
        lines.append(f"{folder.name}: {package.get('license', 'see its file below')}")
        for file in sorted(folder.rglob("*")):
            if LICENCE_FILE.fullmatch(file.name) and file.is_file() and file.suffix != ".rs":
                text = file.read_text(encoding="utf-8", errors="replace").strip()
                users_by_text[text].append(str(file.relative_to(folder.parent)))
    for text, users in users_by_text.items():
        lines += ["", "=" * 100, *users, "", text]
    return "\n".join(lines) + "\n"


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))


def rustc(fact: str) -> str:
    return output_of(["rustc", "--print", fact]).strip()


def output_of(command: list[str], folder: Path = ROOT, variables: dict[str, str] | None = None) -> str:
    environment = {**os.environ, **(variables or {})}
    finished = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"error: `{shlex.join(command)}` failed")
    return finished.stdout


if __name__ == "__main__":
    main()
