fn main() -> std::process::ExitCode {
    workbench::cli::upstream::inference()
}
