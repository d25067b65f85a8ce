fn main() -> std::process::ExitCode {
    workbench::cli::upstream::generate_data()
}
