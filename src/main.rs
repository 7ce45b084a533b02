fn main() -> std::process::ExitCode {
    mewkit::main()
}
