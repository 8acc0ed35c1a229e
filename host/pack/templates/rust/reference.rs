//! Each `X.ref` beside `teebox.toml` is a test: given `X.in` and `X.args`, the program must print exactly that.
//! `teebox test --bless` writes the `.ref` files from what it prints now.

fn main() -> std::io::Result<()> {
    for name in std::io::stdin().lines() {
        println!("Hello, {}!", name?);
    }
    Ok(())
}
