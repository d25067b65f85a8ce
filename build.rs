//! Tells the programs where to load DuckDB's library from, which `workbench-core` has found.

use std::env;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    // With the `bundled` feature there is none.
    let Ok(folder) = env::var("DEP_WORKBENCH_CORE_DUCKDB_DIR") else { return };
    println!("cargo:duckdb_dir={folder}");
    let beside_binary = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("windows") => return,
        Ok("macos") => "@loader_path",
        _ => "$ORIGIN",
    };
    // A binary for other machines must not look in a folder of this one. `release/build` sets this.
    println!("cargo:rerun-if-env-changed=WORKBENCH_PORTABLE");
    if env::var_os("WORKBENCH_PORTABLE").is_none() {
        println!("cargo:rustc-link-arg=-Wl,-rpath,{folder}");
    }
    println!("cargo:rustc-link-arg=-Wl,-rpath,{beside_binary}");
}
