fn main() -> std::process::ExitCode {
    bouncebox::cli::main()
}
