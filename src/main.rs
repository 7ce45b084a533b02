#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static HEAP: mewkit::Heap = mewkit::Heap::unprepared();

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    HEAP.prepare();
    mewkit::main()
}
