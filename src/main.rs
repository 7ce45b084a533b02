fn main() -> std::process::ExitCode {
    mewkit::prepare_heap();
    mewkit::main()
}
