//! A sketch's frames as pixels, with no display: the first second of the gallery's fire, drawn in text.

use pixcl::{Frames, Size, Sketch};

fn main() -> pixcl::Result<()> {
    let mut frames = Frames::new(&Sketch::file("fire").size(Size::new(72, 40)), 60.0)?;
    let pixels = frames.nth(60).expect("frames never end")?;
    for row in pixels.rgba().chunks(72).step_by(2) {
        let shade = |&[r, g, b, _]: &[u8; 4]| b" .:-=+*#%@"[(usize::from(r) + usize::from(g) + usize::from(b)) / 77];
        println!("{}", row.iter().map(shade).map(char::from).collect::<String>());
    }
    Ok(())
}
