//! The canvas that every picture is drawn on: one font, one palette, and sizes that a phone can read.

use ab_glyph::{Font, FontRef, ScaleFont};
use plotters::coord::Shift;
use plotters::prelude::{BitMapBackend, Circle, Color, DrawingArea, IntoDrawingArea, PathElement, Rectangle};

use crate::error::{Error, Result};

pub type Colour = plotters::style::RGBColor;
/// From the top left, in pixels of the finished picture.
pub type Point = (f32, f32);

pub const PAPER: Colour = rgb(0xfbfaf7);
pub const INK: Colour = rgb(0x22272e);
pub const FAINT: Colour = rgb(0x686f79);
pub const RULE: Colour = rgb(0xe3e1da);
/// A background that sets a region apart, such as a weekend.
pub const SHADE: Colour = rgb(0xf1efe9);
/// The colours of data. Neighbours differ in lightness too, for colour-blind readers.
pub const TEAL: Colour = rgb(0x0f7b6c);
pub const AMBER: Colour = rgb(0xe9a23b);
pub const RED: Colour = rgb(0xc8453b);

/// A phone shows this at about a third of its size, and Telegram does not shrink it.
pub const WIDTH: f32 = 1080.0;
pub const MARGIN: f32 = 56.0;

/// plotters draws hard edges, so everything is drawn this much larger and then averaged.
const OVERSAMPLING: usize = 2;

const fn rgb(hex: u32) -> Colour {
    let [_, red, green, blue] = hex.to_be_bytes();
    plotters::style::RGBColor(red, green, blue)
}

#[derive(Clone, Copy, Debug)]
pub enum Align {
    Left,
    Centre,
    Right,
}

/// How text is written.
#[derive(Clone, Copy, Debug)]
pub struct Pen {
    pub size: f32,
    pub colour: Colour,
    pub bold: bool,
    pub align: Align,
}

impl Pen {
    pub const TITLE: Self = Self { size: 50.0, bold: true, ..Self::BODY };
    pub const BODY: Self = Self { size: 36.0, colour: INK, bold: false, align: Align::Left };
    pub const LABEL: Self = Self { size: 32.0, colour: FAINT, ..Self::BODY };

    pub fn aligned(self, align: Align) -> Self {
        Self { align, ..self }
    }

    pub fn width(self, text: &str) -> f32 {
        let font = self.font().into_scaled(self.size);
        text.chars().map(|c| font.h_advance(font.glyph_id(c))).sum()
    }

    pub fn has_glyph(self, c: char) -> bool {
        self.font().glyph_id(c).0 != 0
    }

    fn font(self) -> FontRef<'static> {
        let bytes = if self.bold { dejavu::sans::bold() } else { dejavu::sans::regular() };
        FontRef::try_from_slice(bytes).expect("the embedded font is sound")
    }
}

pub struct Canvas<'a>(DrawingArea<BitMapBackend<'a>, Shift>);

/// A PNG, [`WIDTH`] wide, of what `draw` puts on blank paper.
pub fn png(height: f32, draw: impl FnOnce(&Canvas<'_>) -> Result<()>) -> Result<Vec<u8>> {
    let (width, height) = (WIDTH as usize, height as usize);
    let mut pixels = vec![0; width * height * OVERSAMPLING * OVERSAMPLING * 3];
    {
        let size = ((width * OVERSAMPLING) as u32, (height * OVERSAMPLING) as u32);
        let canvas = Canvas(BitMapBackend::with_buffer(&mut pixels, size).into_drawing_area());
        canvas.0.fill(&PAPER).map_err(undrawable)?;
        draw(&canvas)?;
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().map_err(undrawable)?;
    writer.write_image_data(halve(&mut pixels, width * OVERSAMPLING * 3)).map_err(undrawable)?;
    writer.finish().map_err(undrawable)?;
    Ok(bytes)
}

/// Averages each square of four RGB pixels, in place, given the bytes in a row.
fn halve(pixels: &mut [u8], row: usize) -> &[u8] {
    // Whole rows are added first, which the compiler does many bytes at a time.
    let mut sums = vec![0u16; row];
    let (rows, half) = (pixels.len() / row / 2, row / 2);
    for at in 0..rows {
        let (upper, lower) = pixels[2 * at * row..].split_at(row);
        for (sum, (upper, lower)) in sums.iter_mut().zip(upper.iter().zip(lower)) {
            *sum = u16::from(*upper) + u16::from(*lower);
        }
        for (pixel, pair) in pixels[at * half..].as_chunks_mut::<3>().0.iter_mut().zip(sums.as_chunks::<6>().0) {
            *pixel = std::array::from_fn(|colour| ((pair[colour] + pair[colour + 3]) / 4) as u8);
        }
    }
    &pixels[..rows * half]
}

impl Canvas<'_> {
    pub fn rectangle(&self, corner: Point, opposite: Point, colour: Colour) -> Result<()> {
        self.0.draw(&Rectangle::new([enlarged(corner), enlarged(opposite)], colour.filled())).map_err(undrawable)
    }

    pub fn line(&self, points: impl IntoIterator<Item = Point>, thickness: f32, colour: Colour) -> Result<()> {
        let style = colour.stroke_width((thickness * OVERSAMPLING as f32) as u32);
        self.0.draw(&PathElement::new(points.into_iter().map(enlarged).collect::<Vec<_>>(), style)).map_err(undrawable)
    }

    pub fn dot(&self, centre: Point, radius: f32, colour: Colour) -> Result<()> {
        self.0.draw(&Circle::new(enlarged(centre), radius * OVERSAMPLING as f32, colour.filled())).map_err(undrawable)
    }

    /// Writes one line on the baseline through `at`. plotters' own text drops each glyph's bearing, which looks uneven.
    pub fn text(&self, text: &str, at: Point, pen: Pen) -> Result<()> {
        let left = match pen.align {
            Align::Left => at.0,
            Align::Centre => at.0 - pen.width(text) / 2.0,
            Align::Right => at.0 - pen.width(text),
        };
        let scale = OVERSAMPLING as f32;
        let font = pen.font().into_scaled(pen.size * scale);
        let mut caret = ab_glyph::point(left * scale, at.1 * scale);
        let mut drawn = Ok(());
        for c in text.chars() {
            let glyph = ab_glyph::Glyph { position: caret, ..font.scaled_glyph(c) };
            caret.x += font.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, cover| {
                if cover > 0.01 && drawn.is_ok() {
                    let pixel = (corner.x as i32 + x as i32, corner.y as i32 + y as i32);
                    drawn = self.0.draw_pixel(pixel, &pen.colour.mix(cover.min(1.0).into()));
                }
            });
        }
        drawn.map_err(undrawable)
    }
}

/// The distance between grid lines, 1, 2 or 5 times a power of ten, at which `lines` of them cover `span`.
pub fn grid_step(span: f64, lines: u8) -> f64 {
    let least = if span > 0.0 { span / f64::from(lines) } else { 1.0 };
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|step| *step >= least).unwrap_or(power * 10.0)
}

fn enlarged((x, y): Point) -> (i32, i32) {
    ((x * OVERSAMPLING as f32).round() as i32, (y * OVERSAMPLING as f32).round() as i32)
}

fn undrawable(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("The picture could not be drawn: {error}."))
}
