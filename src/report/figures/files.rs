//! A figure as SVG, PNG, PDF and CSV files, with its caption as text.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Tree};
use sha2::{Digest, Sha256};
use workbench_core::error::{Error, Result};
use workbench_core::whole_file::Staged;

use super::canvas::DPI;
use super::{Figure, font};

/// Starts the SVG file's last line, which lists the hashes of the other files. So we know them all as ours.
const OUR_MARK: &str = "<!-- Drawn by workbench";

impl Figure {
    /// The figure as SVG, sized in inches as the PNG and PDF are.
    pub fn svg(&self) -> String {
        let (width, height) = self.size;
        let inches = |pixels: u32| format!("{:.3}in", f64::from(pixels) / DPI);
        let sized = format!("width=\"{}\" height=\"{}\"", inches(width), inches(height));
        self.image.replacen(&format!("width=\"{width}\" height=\"{height}\""), &sized, 1)
    }

    /// The text for its caption: its title, what it shows, and its footnotes.
    pub fn caption(&self) -> String {
        let Some((title, sentences)) = self.description.split_first() else { return String::new() };
        format!("{title}. {}", sentences.join(" "))
    }

    /// Its files, ready to be published in this order.
    pub(super) fn stage(
        &self,
        folder: &Path,
        force: bool,
        is_spreadsheet_safe: bool,
    ) -> Result<Vec<Staged>> {
        let path = |ending| folder.join(format!("{}.{ending}", self.name));
        let options = Options { fontdb: Arc::new(font::database()), ..Options::default() };
        let tree = Tree::from_str(&self.image, &options).map_err(conversion_error)?;
        let page = svg2pdf::PageOptions { dpi: DPI as f32 };
        let pdf = svg2pdf::to_pdf(&tree, svg2pdf::ConversionOptions::default(), page)
            .map_err(conversion_error)?;
        let csv = if is_spreadsheet_safe { &self.escaped_csv } else { &self.exact_csv };
        let mut files = vec![
            (path("csv"), csv.clone()),
            (path("txt"), format!("{}\n", self.caption()).into_bytes()),
            (path("png"), self.png(&tree)?),
            (path("pdf"), with_sorted_resources(&pdf)),
        ];
        let hashes: Vec<_> = files.iter().map(|(_, bytes)| short_hash(bytes)).collect();
        files.push((
            path("svg"),
            format!("{}{OUR_MARK}, with {} -->\n", self.svg(), hashes.join(" ")).into(),
        ));

        let old_svg = fs::read_to_string(path("svg")).unwrap_or_default();
        let stage = |(path, bytes): &(PathBuf, Vec<u8>)| {
            let is_ours = |old: Vec<u8>| old == *bytes || is_our_file(&old, &old_svg);
            if !force && path.is_file() && !fs::read(path).is_ok_and(is_ours) {
                return Err(Error::WouldReplace { path: path.clone() });
            }
            Ok(Staged::new(path, |file| Ok(file.write_all(bytes)?))?.0)
        };
        files.iter().map(stage).collect()
    }

    fn png(&self, tree: &Tree) -> Result<Vec<u8>> {
        let (width, height) = self.size;
        let mut pixels = Pixmap::new(width, height)
            .ok_or_else(|| conversion_error("the figure is too large"))?;
        pixels.fill(resvg::tiny_skia::Color::WHITE);
        resvg::render(tree, Transform::identity(), &mut pixels.as_mut());

        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        let per_metre = (DPI / 0.0254).round() as u32;
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Default);
        encoder.set_pixel_dims(Some(png::PixelDimensions {
            xppu: per_metre,
            yppu: per_metre,
            unit: png::Unit::Meter,
        }));
        let mut writer = encoder.write_header().map_err(conversion_error)?;
        writer
            .write_image_data(pixels.data())
            .and_then(|()| writer.finish())
            .map_err(conversion_error)?;
        Ok(bytes)
    }
}

/// Whether we wrote a figure's file. The last line of our SVG has the hashes of the others.
fn is_our_file(file: &[u8], svg: &str) -> bool {
    let mark = svg.lines().next_back().filter(|line| line.starts_with(OUR_MARK));
    mark.is_some_and(|it| file == svg.as_bytes() || it.contains(&short_hash(file)))
}

/// Removes what we once drew of a figure that now has no data, so that it is not taken for today's.
pub(super) fn remove_outdated(folder: &Path, name: &str) -> Result<()> {
    let path = |ending| folder.join(format!("{name}.{ending}"));
    let svg = fs::read_to_string(path("svg")).unwrap_or_default();
    for path in &["csv", "txt", "png", "pdf", "svg"].map(path) {
        if fs::read(path).is_ok_and(|file| is_our_file(&file, &svg)) {
            fs::remove_file(path).map_err(Error::writing(path))?;
        }
    }
    Ok(())
}

/// `svg2pdf` lists a page's resources in no fixed order. Sorting their lines moves no object.
fn with_sorted_resources(pdf: &[u8]) -> Vec<u8> {
    let is_resource = |line: &[u8]| line.starts_with(b"      /") && line.ends_with(b" 0 R\n");
    let mut lines: Vec<_> = pdf.split_inclusive(|byte| *byte == b'\n').collect();
    lines.chunk_by_mut(|a, b| is_resource(a) && is_resource(b)).for_each(<[_]>::sort);
    lines.concat()
}

fn short_hash(bytes: &[u8]) -> String {
    format!("{:.12}", format!("{:x}", Sha256::digest(bytes)))
}

fn conversion_error(cause: impl ToString) -> Error {
    Error::Conversion(cause.to_string())
}
