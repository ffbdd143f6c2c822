//! How the program is linked.

fn main() {
    println!("cargo::rerun-if-changed=config/workflows");
    println!("cargo::rerun-if-changed=jobs");
    println!("cargo::rerun-if-changed=config/roles");
    println!("cargo::rerun-if-changed=config/audit");
    println!("cargo::rerun-if-changed=config/presets");
    // A position-independent program patches some 100,000 addresses each time it starts, which every command and the
    // daemon's memory would pay for. The libraries, the heap and the stack are still placed at random.
    let target = |part: &str| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
