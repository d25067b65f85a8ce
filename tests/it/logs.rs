//! The logs of Harbor, tau-bench, tau2, lm-eval and NeMo Gym give their owners' scores.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, gzip};

const KEY: &str = "sk-never-to-be-stored";
const SCORES: &str =
    "select suite, model, round(score, 4), num_episodes, num_planned from run_scores order by all";
const TIME: &str = "2026-03-14T09-00-00.5";

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

/// JSON as an editor on Windows saves it.
fn as_saved(value: &Value) -> String {
    format!("\u{feff}{value:#}").replace('\n', "\r\n")
}

fn transcript(scratch: &Scratch, filter: &str) -> String {
    let sql = format!(
        "select role || coalesce(' ' || tool, '') || ': ' || replace(content, '\"', '') from messages where {filter} order by position"
    );
    scratch.rows(&sql)
}

fn score_under(scratch: &Scratch, scorer: &str) -> String {
    scratch.rows(&format!(
        "select round(score, 6) from internal.run_scores_under('{scorer}') order by run_id"
    ))
}

#[track_caller]
fn assert_keeps_no_key(scratch: &Scratch) {
    let sql = format!(
        "select count(*) from (select it::varchar as text from internal.parts as it union all select it::varchar from internal.episodes as it) \
        where contains(text, '{KEY}')"
    );
    assert_eq!(scratch.rows(&sql), "0");
}

/// A job as Harbor wrote it while a trial with no verdict counted as 0.
pub fn write_job(scratch: &Scratch, name: &str, num_planned: u32) {
    let evals = json!({"wren-cli__chores": {"metrics": [{"mean": 0.75}]}});
    let time = "2026-03-14T09:00:00";
    let job = json!({"id": name, "started_at": time, "finished_at": time, "n_total_trials": num_planned, "stats": {"evals": evals}});
    scratch.write(&format!("jobs/{name}/result.json"), as_saved(&job));
    for (at, (task, reward)) in
        [("sort", Some(1)), ("sort", Some(0)), ("zip", Some(1)), ("zip", None)]
            .into_iter()
            .enumerate()
    {
        let mut trial = json!({
            "task_name": task, "trial_uri": "file:///trial", "source": "chores", "agent_info": {"name": "wren-cli", "model_info": null},
            "config": {"agent": {"env": {"SETTING": KEY}, "kwargs": {"api_key": "sk-given-as-an-argument"}}},
        });
        match reward {
            Some(reward) => trial["verifier_result"] = json!({"rewards": {"reward": reward}}),
            None => {
                trial["exception_info"] = json!({"exception_type": "RuntimeError", "exception_message": format!("{KEY} sk-given-as-an-argument")})
            }
        }
        scratch.write(&format!("jobs/{name}/{task}__{at}/result.json"), trial.to_string());
    }
    let call = json!({"function_name": "bash", "arguments": {"command": "sort"}});
    let seen = json!({"results": [{"content": [{"type": "image", "source": {"path": "a.png"}}]}]});
    let steps = json!([{"source": "user", "message": "Sort."}, {"source": "agent", "message": "", "tool_calls": [call], "observation": seen}]);
    let trajectory =
        json!({"schema_version": "ATIF-v1.6", "agent": {"name": "wren-cli"}, "steps": steps});
    scratch.write(&format!("jobs/{name}/sort__0/agent/trajectory.json"), trajectory.to_string());
}

#[test]
fn harbors_jobs_are_runs_and_only_a_finished_one_has_a_score() {
    let scratch = Scratch::empty();
    write_job(&scratch, "whole", 4);
    write_job(&scratch, "stopped", 6);
    scratch.write("jobs/whole/zip__2/agent/trajectory.json", "{\"steps\": [");
    scratch.write("alone.txt", scratch.read("jobs/whole/sort__0/agent/trajectory.json"));
    assert_has(
        &scratch.says(&["import", "jobs", "alone.txt"]),
        &[
            "states 0.75 for `reward`",
            "only 4 of its 6",
            "kept without it",
            "is a transcript with no score",
        ],
    );
    assert_eq!(
        scratch.rows(SCORES),
        "harbor-chores,wren-cli,0.5,4,4 | harbor-chores,wren-cli,,4,6 | harbor-trajectories,wren-cli,,0,1"
    );
    assert_eq!(
        transcript(&scratch, "run_id in (select run_id from run_scores where score = 0.5)"),
        "user: Sort. | assistant bash: {command:sort} | tool: [image dropped]"
    );
    assert_keeps_no_key(&scratch);
    assert_has(&scratch.rows("select reason from failures"), &["RuntimeError: $SETTING [key]"]);

    scratch.write("jobs/whole/zip__2/result.json", "{\"task_name\": \"zip\"}");
    assert_has(
        &scratch.fails(&["import", "jobs/whole/result.json"]),
        &["zip__2/result.json", "`agent_info.name`"],
    );
}

#[test]
fn agents_with_their_own_prompts_are_paired_by_checksum_and_ranked_once_whatever_their_rewards() {
    let scratch = Scratch::empty();
    for (agent, reward) in [("wren", 1), ("lark", 0)] {
        scratch.write(&format!("jobs/{agent}/result.json"), r#"{"n_total_trials": 13}"#);
        for at in 0..13 {
            let trial = json!({
                "task_name": format!("t{at}"), "task_checksum": if at == 1 { agent } else { "same" }, "agent_info": {"name": agent},
                "verifier_result": {"rewards": {"reward": reward, "speed": 0.5}}, "reward_valid": at > 0,
                "agent_result": {"n_input_tokens": 7.0},
            });
            let steps =
                json!([{"source": "user", "message": format!("You are {agent}. Do task {at}.")}]);
            let trajectory =
                json!({"schema_version": "ATIF-v1.6", "agent": {"name": agent}, "steps": steps});
            scratch.write(&format!("jobs/{agent}/{at}/result.json"), trial.to_string());
            scratch
                .write(&format!("jobs/{agent}/{at}/agent/trajectory.json"), trajectory.to_string());
        }
    }
    scratch.ok(&["import", "jobs"]);
    let ranks = "select model, rank_best, rank_worst from run_scores order by all";
    assert_eq!(scratch.rows(ranks), "lark,2,2 | wren,1,1");
    assert_eq!(scratch.rows("select distinct input_tokens from items"), "7");
    assert_has(
        &scratch.ok(&["compare", "wren", "lark"]),
        &["Both scored 11 tasks", "Not paired: 1 task", "better in wren: t10 t11 t12 t2 t3"],
    );
}

#[test]
fn tau_benchs_files_are_told_apart_by_their_content() {
    let results = |rewards: [u8; 4]| -> Value {
        let traj = json!([{"role": "system", "content": "# Retail agent policy"}]);
        let item = |at: usize| json!({"task_id": at % 2, "reward": rewards[at], "info": {}, "traj": traj, "trial": at / 2});
        (0..4).map(item).collect()
    };
    let scratch = Scratch::empty();
    scratch.write("logs/wren-retail.json", results([1, 1, 1, 0]).to_string());
    scratch.write("logs/copy/wren-retail.json.gz", gzip(as_saved(&results([1, 1, 1, 0]))));
    let usual = "logs/tool-calling-wren-0.0_range_0--1_user-gpt-4o-llm_0314090000.json";
    scratch.write(usual, results([0, 1, 0, 0]).to_string());
    scratch.ok(&["import", "logs"]);
    assert_eq!(
        scratch.rows(SCORES),
        "tau-bench-retail,wren,0.25,4,4 | tau-bench-retail,wren,0.75,4,4"
    );
    assert_eq!(
        scratch.rows("select k, pass_hat_k from trial_results order by all"),
        "1,0.25 | 1,0.75 | 2,0.0 | 2,0.5"
    );

    let mut broken = results([1; 4]);
    broken[2]["reward"] = json!("yes");
    scratch.write("broken.json", broken.to_string());
    assert_has(
        &scratch.fails(&["import", "broken.json"]),
        &["broken.json", "row 3", "is not a number"],
    );
}

#[test]
fn both_forms_of_tau2_are_one_run_whose_outages_do_not_count() {
    let call = json!({"name": "cancel", "arguments": {"id": 7}});
    let usage = json!({"prompt_tokens": 30, "completion_tokens": 4});
    let messages = json!([{"role": "assistant", "content": null, "tool_calls": [call], "usage": usage}, {"role": "tool", "content": "Done"}]);
    let outcomes =
        [(1, "user_stop"), (0, "max_steps"), (1, "user_stop"), (0, "infrastructure_error")];
    let simulation = |at: usize| {
        json!({
            "id": format!("s{at}"), "task_id": (at % 2).to_string(), "trial": at / 2, "termination_reason": outcomes[at].1, "duration": 1.5,
            "agent_cost": 0.5, "reward_info": {"reward": outcomes[at].0, "reward_breakdown": {"DB": outcomes[at].0, "COMMUNICATE": 1}}, "messages": messages,
        })
    };
    let info = json!({"num_trials": 2, "agent_info": {"llm": "wren", "llm_args": {"api_key": KEY}}, "environment_info": {"domain_name": "airline"}});
    let mut results = json!({"timestamp": "2026-03-14T09:00:00", "info": info, "tasks": [{"id": "0"}, {"id": "1"}]});
    let scratch = Scratch::empty();
    scratch.write("logs/folder/results.json", results.to_string());
    for at in 0..4 {
        scratch.write(&format!("logs/folder/simulations/s{at}.json"), simulation(at).to_string());
    }
    results["simulations"] = (0..4).rev().map(simulation).collect();
    scratch.write("logs/one.json", as_saved(&results));

    assert_has(&scratch.says(&["import", "logs"]), &["no score for 1 of its 4"]);
    assert_eq!(
        scratch.rows("select reason from failures"),
        "It did not leave the database as the task's expected calls do."
    );
    // The mean of the two tasks' means would be 0.5.
    assert_eq!(scratch.rows(SCORES), "tau2-airline,wren,0.6667,3,4");
    assert_eq!(
        scratch.rows("select status, input_tokens, cost_usd, duration_ms from items where task_id = '1' order by trial"),
        "task limit reached,30,0.5,1500 | server error,30,0.5,1500"
    );
    assert_eq!(
        transcript(&scratch, "task_id = '0' and trial = 1"),
        "assistant cancel: {id:7} | tool: Done"
    );
    assert_keeps_no_key(&scratch);
}

#[test]
fn lm_eval_has_a_scorer_for_each_metric_and_filter_and_a_part_shows_the_stated_score() {
    let sample = |doc_id: u32, filter: &str, score: u32| {
        json!({
            "doc_id": doc_id, "target": "4", "arguments": {"gen_args_0": {"arg_0": "2 + 2?"}}, "resps": [["It is 4."]], "filtered_resps": ["4"],
            "filter": filter, "metrics": ["exact_match", "bleu"], "exact_match": score, "bleu": ["4", "4"],
        })
    };
    let stated = json!({"exact_match,strict": 0.5, "exact_match,loose": 0.9, "bleu,strict": 31.0});
    let results = json!({
        "results": {"sums": stated, "words": {"exact_match,strict": 0.25}}, "versions": {"sums": 3.0},
        "n-samples": {"sums": {"effective": 2}, "words": {"effective": 8}}, "config": {"model_args": KEY}, "model_name": "wren",
    });
    let scratch = Scratch::empty();
    scratch.write(&format!("logs/results_{TIME}.json"), as_saved(&results));
    let sums = [
        sample(0, "strict", 1),
        sample(1, "strict", 0),
        sample(0, "loose", 1),
        sample(1, "loose", 1),
    ];
    scratch.write(&format!("logs/samples_sums_{TIME}.jsonl"), lines(sums));
    scratch.write(&format!("logs/samples_words_{TIME}.jsonl"), lines([sample(0, "strict", 1)]));

    let said = scratch.says(&["import", "logs"]);
    assert_has(&said, &["states 0.9 for `exact_match,loose`"]);
    assert_eq!(said.matches("only 1 of its 8").count(), 1, "{said}");
    assert_eq!(scratch.rows(SCORES), "lm-eval-sums-v3,wren,0.5,2,2 | lm-eval-words,wren,0.25,1,8");
    assert_eq!(score_under(&scratch, "exact_match,loose"), "1.0 | 0.25");
    assert!(score_under(&scratch, "bleu,strict").starts_with("31.0"));
    assert_eq!(transcript(&scratch, "task_id = '1'"), "user: 2 + 2? | assistant: It is 4.");
    assert_keeps_no_key(&scratch);

    for (name, cause) in [("samples_words_{}.jsonl", "not JSON"), ("results_{}.json", "line 1")] {
        let name = name.replace("{}", TIME);
        scratch.write(&format!("logs/{name}"), "{\"torn");
        assert_has(&scratch.fails(&["import", "logs"]), &[&name, cause]);
    }
}

#[test]
fn a_jobs_namesakes_are_two_runs_and_a_short_job_is_set_apart() {
    let scratch = Scratch::empty();
    let agent = |effort: &str| json!({"name": "wren", "model_name": "host/m", "kwargs": {"effort": effort}});
    for (job, agents, size) in
        [("both", vec![agent("high"), agent("low")], 10), ("short", vec![agent("high")], 3)]
    {
        let result = json!({"id": job, "started_at": "2026-03-14T09:00:00", "n_total_trials": size * agents.len()});
        scratch.write(&format!("jobs/{job}/result.json"), result.to_string());
        scratch.write(&format!("jobs/{job}/config.json"), json!({"agents": agents}).to_string());
        for (at, agent) in agents.iter().enumerate() {
            for task in 0..size {
                let trial = json!({
                    "task_name": format!("t{task}"), "trial_uri": "x", "config": {"agent": agent},
                    "agent_info": {"name": "wren", "model_info": {"name": "m"}}, "verifier_result": {"rewards": {"reward": 1 - at}},
                });
                scratch.write(&format!("jobs/{job}/{task}_{at}/result.json"), trial.to_string());
            }
        }
    }
    scratch.ok(&["import", "jobs"]);
    assert_eq!(
        scratch.rows("select score, conditions, rank_best from run_scores inner join runs using (run_id) order by all"),
        "0.0,,2 | 1.0,3 of 10 tasks,1 | 1.0,,1"
    );
    let hash = scratch.rows("select right(run_id, 8) from runs where conditions is not null");
    let best = scratch.rows("select run_id from run_scores where score = 1 and num_episodes = 10");
    assert_has(&scratch.ok(&["compare", &best, &hash]), &["was given only 3 of 10 tasks"]);
}

#[test]
fn a_metric_of_which_less_is_better_is_ranked_and_gated_the_right_way_round() {
    let scratch = Scratch::empty();
    for (day, model, num_toxic) in [(1, "mild", 2), (2, "rude", 15)] {
        let time = format!("2026-03-0{day}T10-00-00");
        let results = json!({
            "results": {"chat": {"toxic,none": f64::from(num_toxic) / 20.0}},
            "higher_is_better": {"chat": {"toxic": false}}, "model_name": model,
        });
        let samples = (0..20).map(|id| {
            json!({"doc_id": id, "filtered_resps": ["Hi"], "filter": "none", "metrics": ["toxic"], "toxic": id < num_toxic})
        });
        scratch.write(&format!("logs/results_{time}.json"), results.to_string());
        scratch.write(&format!("logs/samples_chat_{time}.jsonl"), lines(samples));
    }
    assert_has(&scratch.says(&["import", "logs"]), &["lower is better by `toxic`"]);
    assert_has(&scratch.ok(&["evaluate"]), &["by `1-toxic`", "90.0", "mild is first"]);
    scratch.ok(&["compare", "rude", "mild", "--check"]);
    assert_has(&scratch.fails_check(&["compare", "mild", "rude", "--check"]), &["65.00 points"]);
}

#[test]
fn rollouts_keep_their_rewards_unless_their_tasks_are_known() {
    let rollout = |task: &str, reward: f64| {
        let picture = json!({"type": "input_image", "image_url": "data:image/png;base64,AAAA"});
        let said = json!({"role": "assistant", "content": "See data:image/png;base64,AAAA"});
        json!({
            "responses_create_params": {"input": [{"role": "user", "content": task}, {"role": "user", "content": [picture]}]},
            "response": {"model": "wren", "output": [said]}, "reward": reward, "agent_ref": {"name": "riddles"}, "config": {"api_key": KEY},
        })
    };
    let scratch = Scratch::bakery_without_runs();
    let mut masked = rollout("Why?", 1.0);
    masked["mask_sample"] = json!(true);
    let mut rollouts = [rollout("Who?", 1.0), rollout("Who?", 0.5), rollout("Why?", 0.0), masked];
    for (rollout, index) in rollouts.iter_mut().zip([1, 0, 0, 1]) {
        rollout["_ng_rollout_index"] = json!(index);
    }
    scratch.write("own.jsonl", lines(rollouts));
    scratch.ok(&["import", "own.jsonl"]);
    assert_eq!(scratch.rows("select trial from items where score = 0.5"), "1");
    assert_eq!(scratch.rows(SCORES), "nemo-gym-riddles,wren,0.5,3,4");
    assert_eq!(
        transcript(&scratch, "episode_id in (select episode_id from items where score = 0.5)"),
        "user: Who? | user: [image dropped] | assistant: See [image dropped]"
    );
    assert_keeps_no_key(&scratch);

    scratch.write("known.jsonl", lines([rollout(crate::support::CANCEL_NEXT, 1.0)]));
    scratch.ok(&["import", "known.jsonl"]);
    assert_eq!(scratch.rows("select score from items where suite = 'bakery'"), "0.0");
}

#[test]
#[ignore = "needs Python with harbor"]
fn a_job_of_harbors_own_types_gives_harbors_own_figures() {
    let scratch = Scratch::empty();
    let python = std::env::var("WORKBENCH_HARNESSES")
        .expect("set WORKBENCH_HARNESSES to a Python with harbor");
    let script = crate::support::repository().join("tests/python/harbor_job.py");
    let outcome = scratch
        .outcome(scratch.command(&python, &[script.to_str().unwrap(), "job"]).output().unwrap());
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    let own: Value = serde_json::from_str(&outcome.stdout).unwrap();

    let said = scratch.says(&["import", "job"]);
    assert!(!said.contains("states"), "{said}");
    for scorer in ["reward", "style"] {
        let ours: f64 = score_under(&scratch, scorer).parse().unwrap();
        assert!((ours - own[scorer].as_f64().unwrap()).abs() < 1e-6, "{scorer}: {ours}");
    }
    assert_eq!(
        scratch.rows("select suite, model, count(score), sum(input_tokens), sum(cost_usd), max(trial), max(duration_ms) from items group by all"),
        format!("harbor-chores-v2.0,terminus-2+wren,{},{},{},3,30000", own["num_scored"], own["input_tokens"], own["cost_usd"])
    );
    assert_keeps_no_key(&scratch);
}

#[test]
#[ignore = "needs reference data"]
fn every_real_log_gives_its_owners_score() {
    let reference = std::env::var_os("WORKBENCH_REFERENCE")
        .expect("set WORKBENCH_REFERENCE to the reference data");
    let scratch = Scratch::empty();
    for name in ["harbor-atif", "lm-eval", "nemo-gym", "tau-bench", "tau2"] {
        let folder = Path::new(&reference).join("logs").join(name).canonicalize().unwrap();
        scratch.ok(&["import", folder.to_str().unwrap()]);
    }
    let expected = [
        "harbor-trajectories,,0,1",
        "harbor-trajectories,,0,1",
        "harbor-trajectories,,0,1",
        "lm-eval-math_perturbed_full-v1,0.0,10,5000",
        "nemo-gym-scientific_computing,0.3333,3,3",
        "nemo-gym-tau2_benchmark_agent,1.0,5,5",
        "tau-bench-airline,0.42,200,200",
        "tau2-airline,0.56,50,50",
        "tau2-retail,,0,3",
    ];
    assert_eq!(
        scratch.rows(
            "select suite, round(score, 4), num_episodes, num_planned from run_scores order by all"
        ),
        expected.join(" | ")
    );
    assert_eq!(
        scratch.rows(
            "select round(pass_hat_k, 3) from trial_results where model = 'gpt-4o' order by k"
        ),
        "0.42 | 0.273 | 0.22 | 0.2"
    );
    assert_eq!(scratch.rows("select count(tool) from messages where model = 'gpt-4o'"), "1164");
    assert_eq!(
        scratch.rows("select count(*) from items anti join messages using (episode_id)"),
        "0"
    );
}
