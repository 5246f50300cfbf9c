fn main() -> std::process::ExitCode {
    cagelint::run()
}
