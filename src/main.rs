fn main() -> std::process::ExitCode {
    workbench::cli::main()
}
