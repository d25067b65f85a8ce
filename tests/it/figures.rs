use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use insta::assert_snapshot;
use resvg::usvg::{Group, Node, Options, Rect, Tree};

use crate::support::{STAMP, Scratch, assert_has, copy_folder, reference, repository};

/// No text of any figure touches another or the edge, as a renderer lays it out.
fn check_layout(folder: &Path) {
    fn texts(group: &Group) -> Vec<(String, Rect)> {
        let of_node = |node: &Node| match node {
            Node::Group(group) => texts(group),
            Node::Text(text) => vec![(text.chunks()[0].text().to_owned(), text.abs_bounding_box())],
            _ => Vec::new(),
        };
        group.children().iter().flat_map(of_node).collect()
    }
    let mut options = Options::default();
    Arc::make_mut(&mut options.fontdb).load_font_data(dejavu::serif::regular().to_vec());
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().path())
        .filter(|it| it.extension().unwrap() == "svg")
    {
        let tree = Tree::from_data(&fs::read(&path).unwrap(), &options).unwrap();
        let (texts, page) = (texts(tree.root()), tree.size());
        assert!(texts.len() > 5, "{path:?}");
        for (at, (text, rect)) in texts.iter().enumerate() {
            assert!(!text.contains("did not fit"), "{path:?}");
            assert!(
                rect.left() > 0.0
                    && rect.top() > 0.0
                    && rect.right() < page.width()
                    && rect.bottom() < page.height(),
                "{path:?}: {text}"
            );
            let overlaps = |other: &&(String, Rect)| {
                rect.intersect(&other.1).is_some_and(|it| it.width().min(it.height()) > 0.5)
            };
            assert_eq!(texts[..at].iter().find(overlaps), None, "{path:?}: {text}");
        }
    }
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
    wrote 9 figures to `retro/figs`, as SVG, PNG and PDF with their data as CSV
    ");
    check_layout(&scratch.path("retro/figs"));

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
    let texts =
        names(scratch.root()).into_iter().filter(|it| it.ends_with(".svg") || it.ends_with(".csv"));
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
    check_layout(&scratch.path("retro/figs"));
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
    assert_eq!(["svg", "csv", "pdf", "png"].map(is_left), [false, false, false, true]);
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
    scratch.ok(&["figures"]);
    check_layout(&scratch.path("retro/figs"));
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
    assert_eq!(scratch.rows("select count(*), count(distinct model) from standings"), "26,26");
    assert_eq!(scratch.rows("select correct, side_effects from 'retro/figs/side_effects_composition.csv' where rules = 2024"), "294,177");
    let heights =
        scratch.rows("select num_templates from 'retro/figs/percentage_correct_per_template.csv'");
    assert_eq!(heights, "12 | 6 | 5 | 6 | 8 | 8 | 3 | 9 | 4 | 5 | 3");
}
