//! The `pixcl` program.

fn main() -> std::process::ExitCode {
    pixcl::cli::main()
}
