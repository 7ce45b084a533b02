#[path = "build/bytecode.rs"]
mod bytecode;
#[path = "build/line_numbers.rs"]
mod line_numbers;
#[path = "build/static_link.rs"]
mod static_link;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=kit");
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    bytecode::compile_all(&out)?;
    static_link::request(&out.join("static"))
}
