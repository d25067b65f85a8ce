"""NeMo Gym runs this file to start a resources server. It hands the port to `workbench`."""

import json
import os
from pathlib import Path

import yaml  # type: ignore[import-untyped,unused-ignore]


def main() -> None:
    servers = yaml.safe_load(os.environ["NEMO_GYM_CONFIG_DICT"])
    kinds = servers[os.environ["NEMO_GYM_CONFIG_PATH"]]
    (own,) = kinds["resources_servers"].values()
    settings = json.loads(Path(__file__).with_name("workbench.json").read_text(encoding="utf-8"))
    address = f"{own['host']}:{own['port']}"
    # Gym's agent sends no token.
    os.environ.pop("WORKBENCH_TOKEN", None)
    os.execvp("workbench", ["workbench", *settings["arguments"], "--http", address])


if __name__ == "__main__":
    main()
