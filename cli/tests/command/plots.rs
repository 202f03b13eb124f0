//! `--plot`

use crate::rig::{Npy, assert_says, capped, model_file, scratch, twinops};

#[test]
fn a_png_has_marks_and_lettering() {
    for words in
        ["histogram cube.npy", "histogram stored.npz", "confusion pets.csv:truth pets.csv:guess"]
    {
        let file = twinops(words).writes("--plot", "plot.png");
        let mut png = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
        let mut rgb = vec![0; png.output_buffer_size().unwrap()];
        let line = png.next_frame(&mut rgb).unwrap().line_size;
        let blue = rgb.chunks(3).filter(|pixel| pixel[2].saturating_sub(pixel[0]) > 50).count();
        let title_ink = rgb[..40 * line].iter().filter(|&&level| level < 128).count();
        assert!(blue > 10_000 && title_ink > 500, "{words}: {blue} and {title_ink}");
    }
}

#[test]
fn names_stay_text_in_an_svg() {
    let (folder, _) = scratch("x.csv", b"a\n<script>&\nbell\x07\n");
    let svg = twinops("confusion x.csv:a x.csv:a").within(&folder).writes("--plot", "plot.svg");
    let svg = String::from_utf8(svg).unwrap();
    assert_says(&svg, "&lt;script&gt;&amp;");
    assert_says(&svg, r"bell\u{7}");
    assert!(!svg.contains("<script") && !svg.contains('\x07'));
}

#[test]
fn counts_too_long_for_their_cells_become_percentages() {
    let rows: String = (0..20).map(|class| format!("{class},{class},123456789\n")).collect();
    let (folder, _) = scratch("x.csv", (rows + "0,1,370370367\n").as_bytes());
    let call = twinops("confusion x.csv:1 x.csv:2 --weights x.csv:3").within(&folder);
    assert_says(&String::from_utf8(call.writes("--plot", "plot.svg")).unwrap(), "\n75%\n");
}

#[test]
fn degenerate_results_can_be_drawn() {
    for words in [
        "histogram empty.npy --bins 1",
        "histogram cube.npy --range -1e300 1e300 --bins 100000",
        "confusion rows.npy rows.npy --ignore -1",
        "confusion depths/grey_8.png depths/grey_4.png --classes 1000",
    ] {
        assert!(twinops(words).writes("--plot", "plot.svg").ends_with(b"</svg>\n"), "{words}");
    }
    assert_says(&twinops("histogram cube.npy --plot x.jpg").rejects_usage(), ".png or .svg");
}

#[test]
fn a_sheet_that_is_too_large_is_refused_before_the_work() {
    let (folder, _) = scratch("x.safetensors", &model_file(900));
    let message = twinops("histogram x.safetensors --plot x.png").within(&folder).fails();
    assert_says(&message, "cannot save x.png: 8640x8740 pixels are past the limit; use .svg");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_plot_that_fails_does_not_cost_the_result() {
    // Its pixels take 195 MB.
    let (folder, _) = scratch("x.safetensors", &model_file(780));
    let call = capped("histogram x.safetensors --bins 1 --plot x.png -o x.npy").within(&folder);
    assert_says(&call.exits_with(1)[1], "cannot save x.png");
    assert_eq!(Npy::read(folder.path().join("x.npy")), Npy::of_i64(&[780, 1], [0; 780]));
}
