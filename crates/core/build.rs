//! Finds DuckDB's prebuilt library, since compiling it is very slow.

use std::env;
use std::error::Error;
use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, exit};

use sha2::{Digest, Sha256};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const VERSION: &str = "1.5.6";

/// What DuckDB calls its builds for one target.
struct Platform {
    library: &'static str,
    /// The npm package's suffix and its library's SHA-256. The Windows one cannot be linked.
    npm: Option<(&'static str, &'static str)>,
    release: &'static str,
}

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rerun-if-env-changed=DUCKDB_LIB_DIR");
    if env::var_os("CARGO_FEATURE_BUNDLED").is_some() {
        return;
    }
    let folder = find_library().unwrap_or_else(|cause| {
        eprintln!(
            "error: could not get the DuckDB {VERSION} library: {cause}\n\n\
             Any one of these will do:\n\
             - set DUCKDB_LIB_DIR to a folder that holds it\n\
             - install `npm`, so that DuckDB's own package can be fetched\n\
             - allow access to https://github.com/duckdb/duckdb/releases\n\
             - build with `--features bundled`, which compiles DuckDB into the binary (slow)"
        );
        exit(1)
    });
    println!("cargo:rustc-link-search=native={}", folder.display());
    println!("cargo:duckdb_dir={}", folder.display());
    // Cargo lets tests and `cargo run` load a library only from a search path inside its own build folder.
    if let (Some(platform), Some(out)) = (platform(), env::var_os("OUT_DIR").map(PathBuf::from)) {
        let library = folder.join(platform.library);
        let link = out.join(platform.library);
        drop(fs::remove_file(&link));
        if fs::hard_link(&library, &link).is_ok() || fs::copy(&library, &link).is_ok() {
            println!("cargo:rustc-link-search=native={}", out.display());
        }
    }
}

fn find_library() -> Result<PathBuf> {
    if let Some(folder) = env::var_os("DUCKDB_LIB_DIR") {
        return fs::canonicalize(&folder)
            .map_err(|cause| format!("DUCKDB_LIB_DIR is {folder:?}: {cause}").into());
    }
    let platform = platform().ok_or("DuckDB has no prebuilt library for this target")?;
    // Outside the build folder, so that an installed binary outlives `cargo clean`.
    let name = format!("workbench/duckdb-{VERSION}-{}", platform.release);
    let folder = data_folder().ok_or("no home folder is set")?.join(name);
    let library = folder.join(platform.library);
    println!("cargo:rerun-if-changed={}", library.display());
    if library.exists() {
        return Ok(folder);
    }

    let staging = folder.join(format!("download-{}", std::process::id()));
    fs::create_dir_all(&staging)?;
    let fetched = from_npm(&platform, &staging).or_else(|npm| {
        from_release(&platform, &staging).map_err(|github| format!("npm: {npm}; GitHub: {github}"))
    });
    if fetched.is_ok() {
        // The library comes last, so that its presence means a whole download.
        for name in ["duckdb.lib", platform.library] {
            if staging.join(name).exists() {
                fs::rename(staging.join(name), folder.join(name))?;
            }
        }
    }
    fs::remove_dir_all(&staging)?;
    fetched?;
    Ok(folder)
}

fn from_npm(platform: &Platform, staging: &Path) -> Result<()> {
    let (suffix, expected_hash) = platform.npm.ok_or("no package for this target")?;
    let package = format!("@duckdb/node-bindings-{suffix}@{VERSION}-r.1");
    let output = Command::new("npm")
        .args(["pack", "--loglevel=error", &package])
        .current_dir(staging)
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().into());
    }
    let archive = File::open(staging.join(String::from_utf8(output.stdout)?.trim()))?;
    tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(staging)?;
    let library = staging.join("package").join(platform.library);
    let hash = format!("{:x}", Sha256::digest(fs::read(&library)?));
    if hash != expected_hash {
        return Err(format!("the library has SHA-256 {hash}, not {expected_hash}").into());
    }
    Ok(fs::rename(library, staging.join(platform.library))?)
}

fn from_release(platform: &Platform, staging: &Path) -> Result<()> {
    let url = format!(
        "https://github.com/duckdb/duckdb/releases/download/v{VERSION}/libduckdb-{}.zip",
        platform.release
    );
    let mut archive = Vec::new();
    ureq::get(url).call()?.body_mut().as_reader().read_to_end(&mut archive)?;
    Ok(zip::ZipArchive::new(Cursor::new(archive))?.extract(staging)?)
}

fn platform() -> Option<Platform> {
    const LINUX_X64: &str = "3f4962cdd266eab2b479a5b5a4a6d063d279b2954ae814ed00385d553b747633";
    const LINUX_ARM: &str = "23686593dba4ec22c6e581bb1c843b3964e84c4bc4d0063d8b4daddd2e20e30a";
    const MACOS: &str = "75a519cb914ae36ca22cff0995a8a2e8c9a46990b8c0a479514f741a0d93f344";
    let (library, npm, release) = match (target("OS").as_str(), target("ARCH").as_str()) {
        _ if target("ENV") == "musl" => return None,
        ("linux", "x86_64") => ("libduckdb.so", Some(("linux-x64", LINUX_X64)), "linux-amd64"),
        ("linux", "aarch64") => ("libduckdb.so", Some(("linux-arm64", LINUX_ARM)), "linux-arm64"),
        ("macos", _) => ("libduckdb.dylib", Some(("darwin-arm64", MACOS)), "osx-universal"),
        ("windows", "x86_64") => ("duckdb.dll", None, "windows-amd64"),
        _ => return None,
    };
    Some(Platform { library, npm, release })
}

fn data_folder() -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    absolute("XDG_DATA_HOME")
        .or_else(|| absolute("LOCALAPPDATA"))
        .or_else(|| Some(env::home_dir()?.join(".local/share")))
}

fn target(property: &str) -> String {
    env::var(format!("CARGO_CFG_TARGET_{property}")).unwrap_or_default()
}
