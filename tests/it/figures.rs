use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use insta::assert_snapshot;
use resvg::usvg::{Group, Node, Options, Paint, Rect, Tree};
use workbench::FigureWidth;

use crate::mock::{Mock, saying};
use crate::run::built_in_without_runs;
use crate::support::{STAMP, Scratch, assert_has, copy_folder, reference, repository};

const DPI: f32 = 220.0;
const DEFAULT_INCHES: f32 = 6.5;

/// What a figure draws, as a renderer lays it out.
#[derive(Default)]
struct Drawing {
    texts: Vec<(String, Rect)>,
    /// Points along every line but the grid's, and the centre of every marker.
    ink: Vec<(f32, f32)>,
}

impl Drawing {
    fn add(&mut self, group: &Group) {
        for node in group.children() {
            match node {
                Node::Group(group) => self.add(group),
                Node::Text(text) => {
                    self.texts.push((text.chunks()[0].text().to_owned(), text.abs_bounding_box()));
                }
                Node::Path(path) => self.add_path(path),
                Node::Image(_) => panic!("a figure has no images"),
            }
        }
    }

    fn add_path(&mut self, path: &resvg::usvg::Path) {
        let Some(stroke) = path.stroke() else {
            let rect = path.bounding_box();
            let is_marker = rect.width().min(rect.height()) > 14.0
                && (rect.width().max(rect.height()) < 25.0 || path.data().points().len() == 10);
            if is_marker {
                self.ink.push((rect.x() + rect.width() / 2.0, rect.y() + rect.height() / 2.0));
            }
            return;
        };
        if matches!(stroke.paint(), Paint::Color(colour) if colour.red == 228) {
            return;
        }
        for ends in path.data().points().windows(2) {
            let along = |share: f32| {
                (
                    ends[0].x + share * (ends[1].x - ends[0].x),
                    ends[0].y + share * (ends[1].y - ends[0].y),
                )
            };
            self.ink.extend((0..=100_u8).map(|step| along(f32::from(step) / 100.0)));
        }
    }
}

/// Every figure is as wide as was asked, and no text touches another, a line, a marker or the edge.
/// Its caption is in plain sentences, and explains just the marks that it has.
fn check_layout(folder: &Path, inches: f32) {
    let mut options = Options { dpi: DPI, ..Options::default() };
    Arc::make_mut(&mut options.fontdb).load_font_data(dejavu::serif::regular().to_vec());
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    for path in paths.filter(|it| it.extension().unwrap() == "svg") {
        let tree = Tree::from_data(&fs::read(&path).unwrap(), &options).unwrap();
        let page = tree.size();
        assert!((page.width() - inches * DPI).abs() < 1.0, "{path:?}");
        let mut drawing = Drawing::default();
        drawing.add(tree.root());
        let Drawing { texts, ink } = drawing;
        assert!(texts.len() > 3 && !ink.is_empty(), "{path:?}");
        for (at, (text, rect)) in texts.iter().enumerate() {
            let is_inside = rect.left() > 0.0
                && rect.top() > 0.0
                && rect.right() < page.width()
                && rect.bottom() < page.height();
            assert!(is_inside, "{path:?}: {text}");
            let overlaps = |other: &&(String, Rect)| {
                rect.intersect(&other.1).is_some_and(|it| it.width().min(it.height()) > 0.5)
            };
            assert_eq!(texts[..at].iter().find(overlaps), None, "{path:?}: {text}");
            // A leader ends at the blank edge of its label, give or take a pixel.
            let strikes = |(x, y): &(f32, f32)| {
                (rect.left()..rect.right()).contains(x)
                    && (rect.top() + 1.0..rect.bottom() - 1.0).contains(y)
            };
            assert!(!ink.iter().any(strikes), "{path:?}: something is drawn through {text}");
        }

        let caption = fs::read_to_string(path.with_extension("txt")).unwrap();
        assert!(caption.ends_with(".\n"), "{caption}");
        for jargon in ["this program", "pstream", "the store", ". ,", ".."] {
            assert!(!caption.contains(jargon), "{caption}");
        }
        for mark in ['*', '†', '‡', '§'] {
            let is_used =
                texts.iter().any(|(text, _)| text.contains(mark) && !text.starts_with(mark));
            assert_eq!(is_used, caption.contains(&format!("{mark} marks")), "{path:?}: {mark}");
        }
    }
}

/// Draws the figures at the default width, and bare at the width of a column, and checks them all.
fn check_both_widths(scratch: &Scratch) {
    scratch.ok(&["figures"]);
    check_layout(&scratch.path("retro/figs"), DEFAULT_INCHES);
    scratch.ok(&["figures", "--width=3in", "--bare", "-o", "narrow"]);
    check_layout(&scratch.path("narrow"), 3.0);
}

/// How many names of a figure have the box that highlights them.
fn num_boxes(scratch: &Scratch, name: &str) -> usize {
    scratch.read(&format!("retro/figs/{name}.svg")).matches("#FFF3C4").count()
}

#[test]
fn a_width_needs_a_unit_and_room_for_text() {
    let inches = |text: &str| text.parse::<FigureWidth>().map(|it| (it.inches() * 100.0).round());
    for text in ["5in", "12.7cm", "127 mm", "361.35pt"] {
        assert_eq!(inches(text), Ok(500.0), "{text}");
    }
    for text in ["5", "in", "2in", "-5in", "NaNin", "1e9cm", "500px"] {
        assert!(inches(text).is_err(), "{text}");
    }
}

#[test]
fn the_users_run_is_labelled_highlighted_and_legible_at_any_width() {
    let scratch = built_in_without_runs();
    scratch.write("data/models.csv", "model,label\nm,Ours (88)\n");
    let mock = Mock::start(|_, _| saying("Done."));
    let run = ["run", "--model=m", "--base-url", &mock.url];
    scratch.ok(&run);
    scratch.ok(&[&run[..], &["--suite=starter", "--environments=db", "--max-turns=1"]].concat());
    check_both_widths(&scratch);
    for name in ["completion_intervals", "template_heat_map", "starter_scores", "starter_outcomes"]
    {
        assert_has(&scratch.read(&format!("retro/figs/{name}.svg")), &["Ours (88)"]);
        assert_eq!(num_boxes(&scratch, name), 1, "{name}");
    }
    let kinds = |table: &str| {
        scratch.rows(&format!(
            "select kind, num_failures from {table} where suite <> 'starter' order by all"
        ))
    };
    assert_eq!(kinds("'retro/figs/error_breakdown_all.csv'"), kinds("failure_kinds"));

    let title = "Ours (88): how it failed";
    assert_has(&scratch.read("retro/figs/error_breakdown_all.svg"), &[title, "scored under the"]);
    assert_has(&scratch.read("narrow/error_breakdown_all.txt"), &[title, "scored under the"]);
    let bare = scratch.read("narrow/error_breakdown_all.svg");
    assert!(!bare.contains("how it failed") && !bare.contains("rules"));

    // However crowded a plot is, it names every model, if only in its key.
    let crowded = scratch.read("narrow/side_effects_tradeoff.svg");
    for label in scratch.rows("select label from standings").split(" | ") {
        assert_has(&crowded, &[label]);
    }

    assert_eq!(num_boxes(&scratch, "side_effects_composition"), 0);
    scratch.ok(&["figures", "--highlight", "gpt-4o", "Fable 5"]);
    assert_eq!(num_boxes(&scratch, "side_effects_composition"), 2);
    assert_eq!(num_boxes(&scratch, "cost_vs_accuracy"), 2);
    assert_has(&scratch.fails(&["figures", "--highlight=gpt-4oo"]), &["no drawn model `gpt-4oo`"]);
}

#[test]
fn the_committed_retro_is_fresh_and_legible() {
    let scratch = Scratch::empty();
    copy_folder(&repository().join("data"), &scratch.path("data"));
    scratch.ok(&["export", "summary", "--published"]);
    assert_snapshot!(scratch.says(&["figures"]), @"
    note: skipped `percentage_correct_per_template`: suite `seed-1` has no complete run of a model
    note: skipped `error_breakdown_all`: suite `seed-1` has no complete run of a model
    note: skipped `number_of_tools_accuracy_comparison`: suite `seed-1` has no complete run of a model
    wrote 9 figures to `retro/figs`, as SVG, PNG and PDF with their data and captions
    ");
    check_layout(&scratch.path("retro/figs"), DEFAULT_INCHES);

    let names = |root: &Path| {
        fs::read_dir(root.join("retro/figs"))
            .unwrap()
            .map(|it| format!("retro/figs/{}", it.unwrap().file_name().display()))
            .collect::<BTreeSet<_>>()
    };
    assert_eq!(names(scratch.root()), names(repository()));
    // Another kind of processor may compress a PNG differently, and an SVG's last line has its hash.
    let text = |path: &Path| {
        fs::read_to_string(path).unwrap().split("<!-- Drawn by").next().unwrap().to_owned()
    };
    let texts = names(scratch.root())
        .into_iter()
        .filter(|it| !it.ends_with(".png") && !it.ends_with(".pdf"));
    for path in texts.chain(["retro/data/model_results.json".to_owned()]) {
        assert!(
            text(&scratch.path(&path)) == text(&repository().join(&path)),
            "{path} is stale; see docs/development.md"
        );
    }
}

#[test]
fn record_lines_frontier_and_slope_come_from_the_views() {
    let scratch = Scratch::bakery();
    let line = |condition, order| {
        scratch.rows(&format!("select label from standings where {condition} order by {order}"))
    };
    let openai = "GPT-3.5-turbo | GPT-4-turbo | GPT-4o | GPT-4.1 | o3 | GPT-5";
    let lately = "Sonnet 4.6 | Gemini-3.1-pro | Opus 4.8 | Fable 5";
    assert_eq!(
        line("is_vendor_record and vendor = 'OpenAI'", "release_date"),
        format!("{openai} | GPT-5.5")
    );
    assert_eq!(line("is_completion_record", "release_date"), format!("{openai} | {lately}"));
    assert_eq!(
        line("is_side_effect_record", "release_date"),
        format!("GPT-3.5-turbo | GPT-4-turbo | GPT-4o | GPT-5 | {lately}")
    );
    let frontier = "Qwen3.5 | DeepSeek-V4-pro | Kimi-K2.6 | Gemini-3.5-flash | Gemini-3.1-pro | Opus 4.8 | Fable 5";
    assert_eq!(line("is_on_cost_frontier", "cost_per_task_usd"), frontier);
    assert_eq!(
        scratch.rows("select round(slope, 4), round(100 * intercept, 3) from side_effect_trend"),
        "-0.604,61.746"
    );
}

#[test]
fn figures_keep_their_bytes_and_replace_only_our_own_files() {
    let scratch = Scratch::bakery();
    for domain in ["calendar", "multi_domain"] {
        let hasty = scratch.read(&format!("data/results/{domain}/scripted-hasty_all_{STAMP}.csv"));
        for selection in ["all", "domains"] {
            let stem =
                format!("data/results/{domain}/<b>&{}_{selection}_{STAMP}", "long name ".repeat(9));
            scratch.write(&format!("{stem}.csv"), &hasty);
            scratch.write(&format!("{stem}_meta.json"), "{}");
        }
    }
    assert!(scratch.says(&["figures"]).starts_with("wrote 12 figures"));
    check_both_widths(&scratch);
    let read = |ending| {
        fs::read(scratch.path(&format!("retro/figs/error_breakdown_all.{ending}"))).unwrap()
    };
    let all_files = || {
        let paths = fs::read_dir(scratch.path("retro/figs")).unwrap().map(|it| it.unwrap().path());
        BTreeMap::from_iter(paths.map(|path| (path.clone(), fs::read(path).unwrap())))
    };
    let (before, first_svg) = (all_files(), read("svg"));
    assert!(read("png").starts_with(b"\x89PNG") && read("pdf").starts_with(b"%PDF"));

    scratch.ok(&["figures", "--rules", "2026"]);
    scratch.write("retro/figs/cost_vs_accuracy.png", "somebody's own");
    assert!(scratch.fails(&["figures"]).contains("cost_vs_accuracy.png` is already there"));
    assert!(read("svg") != first_svg, "nothing is written if anything is refused");
    scratch.ok(&["figures", "--force"]);
    assert!(all_files() == before);

    // Scripts alone leave some figures without data.
    scratch.write("retro/figs/error_breakdown_all.png", "somebody's own");
    assert_has(
        &scratch.says(&["figures", "--models=scripted-careful"]),
        &["skipped `error_breakdown_all`"],
    );
    let is_left =
        |ending| scratch.path(&format!("retro/figs/error_breakdown_all.{ending}")).exists();
    assert_eq!(
        ["svg", "csv", "txt", "pdf", "png"].map(is_left),
        [false, false, false, false, true]
    );
}

#[test]
#[ignore = "needs reference data"]
fn scored_runs_take_their_place_among_the_published() {
    let scratch = Scratch::empty();
    scratch.write("data/models.csv", "model,release_date,input_usd_per_mtok,output_usd_per_mtok\nsynthetic-a,2027-09-01,,\nsynthetic-b,,1,1\n");
    copy_folder(reference("upstream-2026/data").as_ref(), &scratch.path("data"));
    for file in fs::read_dir(scratch.path("data/results"))
        .unwrap()
        .flatten()
        .filter_map(|it| fs::read_dir(it.path()).ok())
        .flatten()
        .flatten()
    {
        let path = file.path().to_str().unwrap().to_owned();
        if path.contains("synthetic-b") && path.ends_with(".csv.gz") {
            let trace = serde_json::json!({"steps": [{"llm_input": "x", "llm_output": "y"}]});
            fs::write(
                path.replace(".csv.gz", "_traces.json"),
                serde_json::json!(vec![trace; 210]).to_string(),
            )
            .unwrap();
        } else if path.contains("synthetic-c") {
            fs::rename(&path, path.replace("synthetic-c", "o3")).unwrap();
        }
    }
    check_both_widths(&scratch);
    let own = |name: &str| {
        let sql = format!(
            "select label from read_csv('retro/figs/{name}.csv') where basis = 'scored' order by all"
        );
        let labels = scratch.rows(&sql);
        assert!(
            labels.split(" | ").all(|it| scratch
                .read(&format!("retro/figs/{name}.svg"))
                .contains(&format!("{it}*"))),
            "{name}"
        );
        labels
    };
    assert_eq!(own("side_effects_composition"), "GPT-4 (2024) | o3 | synthetic-a | synthetic-b");
    assert_eq!(own("completion_vs_release_all"), "o3 | synthetic-a");
    assert_eq!(own("cost_vs_accuracy"), "synthetic-b");
    assert_eq!(num_boxes(&scratch, "side_effects_composition"), 3);
    let with_intervals = "select label from 'retro/figs/side_effects_tradeoff.csv' where completion_low < completion_rate order by all";
    assert_eq!(scratch.rows(with_intervals), "o3 | synthetic-a | synthetic-b");
    assert_eq!(scratch.rows("select count(*), count(distinct model) from standings"), "26,26");
    assert_eq!(scratch.rows("select correct, side_effects from 'retro/figs/side_effects_composition.csv' where rules = 2024"), "294,177");
    let heights =
        scratch.rows("select num_templates from 'retro/figs/percentage_correct_per_template.csv'");
    assert_eq!(heights, "12 | 6 | 5 | 6 | 8 | 8 | 3 | 9 | 4 | 5 | 3");
}

#[test]
#[ignore = "needs reference data"]
fn rules_that_are_asked_for_decide_the_kinds_of_failure() {
    let scratch = Scratch::empty();
    scratch.ok(&["import", &reference("upstream-2024")]);
    scratch.ok(&["figures", "--suite=v1", "--rules=2026", "-o", "figs"]);
    let sql =
        format!("select sum(num_failures) from '{}'", scratch.arg("figs/error_breakdown_all.csv"));
    // GPT-4 passes 332 of the 690 under these rules, and 294 under the paper's.
    assert_eq!(scratch.rows(&sql), "358");
}
