#[path = "build/bytecode.rs"]
mod bytecode;
#[path = "build/slim.rs"]
mod slim;
#[path = "build/static_link.rs"]
mod static_link;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    bytecode::compile_all(&out.join("bytecode"))?;
    static_link::request(&out.join("static"))
}
