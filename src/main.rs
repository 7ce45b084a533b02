fn main() -> std::process::ExitCode {
    mewkit::share_one_heap();
    mewkit::main()
}
