//! Checks the shop's products, searches, pages and rewards against those that were recorded upstream.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};
use workbench_core::database::DataFile;
use workbench_core::episode::{Ending, Environment, Record, Reply, Services};
use workbench_core::read_text;

use super::catalogue::{Catalogue, product};
use super::play::Shopping;
use super::product::Goal;
use super::{ShoppingTask, WebShopping, files, reward, similarity, terms};
use crate::environments::testing::{self, calling, each, records, reference};

/// The recorded shop, with or without spaCy's nouns, and the goals that a run can have.
fn recorded_shop(has_nouns: bool) -> (tempfile::TempDir, Arc<Catalogue>, Vec<Goal>) {
    let folder = tempfile::tempdir().unwrap();
    let names = [
        "items_shuffle.json.gz",
        "items_ins_v2.json.gz",
        "items_human_ins.json.gz",
        "products.jsonl.gz",
    ];
    for name in &names[..3 + usize::from(has_nouns)] {
        std::fs::copy(reference(&format!("webshop/{name}")), folder.path().join(name)).unwrap();
    }
    let data = testing::read_data(&WebShopping, &folder.path().join(names[0]), folder.path());
    let file = DataFile::open(&folder.path().join(&data.assets[1].1), "200MB").unwrap();
    let goals = data.tasks.iter().map(|it| serde_json::from_str(&it.definition).unwrap()).collect();
    (folder, Arc::new(Catalogue::open(file).unwrap()), goals)
}

fn shopping(catalogue: &Arc<Catalogue>, goal: &Goal, is_fc: bool) -> Shopping {
    let mut services = Services::default();
    services.texts = testing::texts(&WebShopping);
    Shopping::new(
        ShoppingTask { goal: goal.clone(), is_fc, catalogue: catalogue.clone() },
        services,
    )
}

fn strings(list: &Value) -> Vec<String> {
    serde_json::from_value(list.clone()).unwrap()
}

#[test]
#[ignore = "needs reference data"]
fn shop_products_goals_and_searches_are_as_recorded() {
    let (_folder, catalogue, goals) = recorded_shop(false);
    let connection = catalogue.file.connect().unwrap();
    let products: Vec<_> =
        (0..catalogue.index.len() as u32).map(|it| product(&connection, it).unwrap()).collect();
    let recorded = records("webshop/products.jsonl.gz");
    assert_eq!(products.len(), recorded.len());
    for (ours, record) in products.iter().zip(recorded) {
        assert_eq!(
            json!([ours.asin, ours.price_text, ours.price]),
            json!([record["asin"], record["price_text"], record["price"]])
        );
        assert_eq!(terms::terms(&ours.indexed_text()).join(" "), record["terms"].as_str().unwrap());
    }
    let recorded = records("webshop/goals.jsonl.gz");
    assert_eq!(goals.len(), recorded.len().min(280));
    for (ours, record) in goals.iter().zip(recorded) {
        assert_eq!(
            json!([
                products[ours.product as usize].asin,
                ours.text,
                ours.attributes,
                ours.options,
                ours.price_limit
            ]),
            json!([
                record["asin"],
                record["instruction"],
                record["attributes"],
                record["options"],
                record["price_limit"].as_f64()
            ])
        );
    }
    for record in records("webshop/searches.jsonl.gz") {
        let query = record["query"].as_str().unwrap();
        assert_eq!(terms::terms(query), strings(&record["terms"]));
        let hits = catalogue.index.search(&connection, query).unwrap();
        let hits: Vec<_> =
            hits.iter().map(|it| (products[it.0 as usize].asin.clone(), it.1)).collect();
        assert_eq!(
            hits,
            serde_json::from_value::<Vec<(String, f32)>>(record["hits"].clone()).unwrap(),
            "{query}"
        );
    }
}

/// Checks every page, and returns the share of episodes whose reward and purchase are as recorded.
async fn replay_episodes(has_nouns: bool) -> f64 {
    let (_folder, catalogue, _) = recorded_shop(has_nouns);
    let numbers: BTreeMap<_, _> = records("webshop/products.jsonl.gz")
        .iter()
        .map(|it| it["asin"].to_string())
        .zip(0..)
        .collect();
    let goals = records("webshop/goals.jsonl.gz");
    let episodes = records("webshop/episodes.jsonl.gz");
    let mut num_same = 0;
    for episode in &episodes {
        let mut goal = goals[episode["goal"].as_u64().unwrap() as usize].clone();
        goal["product"] = json!(numbers[&goal["asin"].to_string()]);
        goal["text"] = goal["instruction"].clone();
        let goal: Goal = serde_json::from_value(goal).unwrap();
        let mut shopping = shopping(&catalogue, &goal, true);
        let mut grade = None;
        for step in [&episode["start"]].into_iter().chain(each(&episode["steps"])) {
            if let Some(action) = step["action"].as_str() {
                grade = shopping.play("", action).await.unwrap();
            }
            let status = if step["error"] == true {
                Some("task error")
            } else {
                (step["done"] == true).then_some("completed")
            };
            assert_eq!(grade.as_ref().map(|it| it.status.as_str()), status, "{step}");
            if grade.is_none() {
                let visit = &shopping.visit;
                assert_eq!(visit.observation(&goal.text), step["observation"].as_str().unwrap());
                assert_eq!(
                    json!({"has_search_bar": visit.has_search_bar(), "clickables": visit.clickables()}),
                    step["actions"]
                );
            }
        }
        let (reward, purchase) =
            grade.map_or((0.0, Value::Null), |it| (it.reward, it.result["purchase"].clone()));
        assert!(
            !has_nouns || purchase == episode["purchase"],
            "{purchase} for {}",
            episode["purchase"]
        );
        num_same += usize::from((reward - episode["reward"].as_f64().unwrap()).abs() < 1e-12);
    }
    println!("{num_same} of {} rewards", episodes.len());
    num_same as f64 / episodes.len() as f64
}

#[tokio::test]
#[ignore = "needs reference data"]
async fn shop_pages_and_rewards_are_as_recorded() {
    assert_eq!(replay_episodes(true).await, 1.0);
    assert!(replay_episodes(false).await >= 0.98);
}

#[test]
#[ignore = "needs reference data"]
fn shop_matches_and_type_factors_are_as_recorded() {
    for record in records("webshop/matches.jsonl.gz") {
        let [a, b] = ["a", "b"].map(|it| record[it].as_str().unwrap());
        assert_eq!(
            json!([similarity::ratio(a, b), reward::as_colour(a)]),
            json!([record["ratio"], record["colour_a"]]),
            "{record}"
        );
    }
    let purchases = records("webshop/real_purchases.jsonl.gz");
    for (is_same_kind, least_share) in [(true, 0.98), (false, 0.95)] {
        let is_same = |record: &&Value| {
            let recorded =
                reward::title_score(&strings(&record["nouns"]), &strings(&record["goal_nouns"]));
            assert_eq!(Some(recorded), record["title_score"].as_f64());
            let [nouns, wanted] =
                ["title", "goal_title"].map(|it| reward::nouns(record[it].as_str().unwrap()));
            reward::type_factor(reward::title_score(&nouns, &wanted), is_same_kind)
                == reward::type_factor(recorded, is_same_kind)
        };
        let num_same = purchases.iter().filter(is_same).count();
        println!("{num_same} of {} type factors", purchases.len());
        assert!(num_same as f64 >= least_share * purchases.len() as f64);
    }
}

#[test]
#[ignore = "needs reference data"]
fn shop_characters_have_lucenes_classes() {
    let table = read_text(&reference("webshop/char_classes.csv.gz")).unwrap();
    let mut differences = String::new();
    for (name, class) in terms::CLASSES {
        let rows =
            table.lines().map(|it| it.split(',').collect::<Vec<_>>()).filter(|row| row[2] == name);
        let recorded: BTreeSet<_> = rows
            .flat_map(|row| {
                u32::from_str_radix(row[0], 16).unwrap()..=u32::from_str_radix(row[1], 16).unwrap()
            })
            .collect();
        let regex_syntax::hir::HirKind::Class(regex_syntax::hir::Class::Unicode(class)) =
            regex_syntax::parse(class).unwrap().into_kind()
        else {
            panic!()
        };
        let ours: BTreeSet<_> =
            class.iter().flat_map(|it| u32::from(it.start())..=u32::from(it.end())).collect();
        if ours != recorded {
            differences += &format!(
                "{name}: extra {:x?}, missing {:x?}\n",
                &ours - &recorded,
                &recorded - &ours
            );
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn terms_are_lucenes() {
    assert_eq!(
        terms::terms("The Men's x-large 3.5mm relational PONIES, hopping ★").join(" "),
        "men x larg 3.5mm relat poni hop ★"
    );
    assert_eq!(
        terms::terms(&"z".repeat(300)).iter().map(String::len).collect::<Vec<_>>(),
        [255, 45]
    );
}

#[tokio::test]
async fn malformed_replies_use_a_round_in_fc_and_end_the_task_in_v0_2() {
    let (file, goals) = files::starter().unwrap();
    let catalogue = Arc::new(Catalogue::open(file).unwrap());
    let mut fc = shopping(&catalogue, &goals[0], true);
    let last = |it: &Shopping| it.turn().messages.last().unwrap().text().to_owned();
    assert!(fc.step(Reply::saying("hello")).await.unwrap().is_none());
    assert!(last(&fc).contains("called no tool") && !last(&fc).contains("WebShop"));
    fc.step(calling("", [("click_action", &json!("{}"))].into_iter())).await.unwrap();
    assert!(last(&fc).contains("must be a JSON object"));
    fc.step(calling("", [("search_action", &json!({"any": "lamp"}))].into_iter())).await.unwrap();
    assert!(last(&fc).starts_with("Action: search[lamp]") && last(&fc).contains("Desk Lamp"));
    let Record::Graded(grade) = fc.finish(Ending::Failed("Out of rounds".into())).await else {
        panic!()
    };
    assert_eq!(
        (grade.status.as_str(), each(&grade.result["history"]).count()),
        ("task limit reached", 2)
    );

    for reply in [Some(Reply::saying("search[lamp]")), None] {
        assert_eq!(
            testing::play(shopping(&catalogue, &goals[0], false), [reply]).status,
            "agent validation failed"
        );
    }
}
