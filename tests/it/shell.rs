//! AgentBench's Operating System environment. `workbench prepare-os` makes what the ignored tests need.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::mock::{Mock, calling, choosing};
use crate::scripted::{act, json_lines, observe, play, printed, submit};
use crate::support::{Scratch, assert_has, reference, repository};

const BINARY: &str = env!("CARGO_BIN_EXE_workbench");

/// Runs a script, and answers with what it printed.
fn model(script_for: impl Fn(&str) -> String + Send + Sync + 'static) -> Mock {
    Mock::start(move |seen, body| match body["messages"][3]["content"].as_str() {
        None => {
            calling("bash_action", json!(json!({"script": script_for(&seen.task)}).to_string()))
        }
        Some(output) => {
            calling("answer_action", json!(json!({"answer": printed(output)}).to_string()))
        }
    })
}

#[test]
fn without_a_sandbox_nothing_is_run() {
    let (scratch, mock) = (Scratch::bakery_without_runs(), model(|_| "true".to_owned()));
    let mut command = scratch.command(
        BINARY,
        &["run", "--suite", "starter-os", "--model", "m", "--base-url", &mock.url],
    );
    let outcome = scratch
        .outcome(command.env("WORKBENCH_OS_ROOT", scratch.path("nothing")).output().unwrap());
    assert!(
        outcome.code == 1 && outcome.stderr.contains("shell tasks run only in a sandbox"),
        "{}",
        outcome.stderr
    );
    assert!(mock.take_log().is_empty() && !scratch.path("data/agentbench").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_model_passes_the_starter_tasks_and_doing_nothing_passes_none() {
    let tasks: Vec<Value> = serde_json::from_str(include_str!(
        "../../crates/agentbench/src/environments/os/starter.json"
    ))
    .unwrap();
    let mock = model(move |request| {
        match tasks.iter().position(|it| it["description"] == request).unwrap() {
            0 => "grep -c '/bin/bash$' /etc/passwd".to_owned(),
            at => tasks[at]["evaluation"]["example"].as_str().unwrap().to_owned(),
        }
    });
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&["run", "--suite", "starter-os", "--model", "careful", "--base-url", &mock.url]);
    play(&scratch, ["starter-os", "idle"], &[], |episode| submit(episode, json!("")));
    insta::assert_snapshot!(scratch.ok(&["evaluate"]), @"
    Suite starter-os: our tasks and prompts, AgentBench's grading

    agent    task  rank  score   scored    over all planned  without flagged  coverage  95% interval
    -------  ----  ----  ------  --------  ----------------  ---------------  --------  --------------
    careful  os    1     100.0%  10 of 10                                     10 of 10  72.2 to 100.0%
    idle     os    2     0.0%    10 of 10                                     10 of 10  0.0 to 27.8%

    A rank is a 95% range among the comparable runs shown.
    ");
    assert_eq!(
        scratch.rows("select result ->> 'answer' from agentbench.samples where agent = 'careful' and sample_index < '7' order by task_id"),
        "4 | 14 | /srv/contracts/2023/renewals/scan-14.txt | 44032 | 7 | saltmarsh | 8"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_reply_makes_one_call_and_eight_are_the_limit() {
    let mock = Mock::start(|_, _| {
        let call = |name: &str, text: &str| json!({"function": {"name": name, "arguments": json!({"it": text}).to_string()}});
        choosing(
            json!({"message": {"tool_calls": [call("bash_action", "true"), call("answer_action", "4")]}}),
        )
    });
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&[
        "run",
        "--suite",
        "starter-os",
        "--model",
        "m",
        "--base-url",
        &mock.url,
        "--limit",
        "1",
    ]);
    assert_eq!(
        (mock.take_log().len(), scratch.rows("select status from agentbench.samples").as_str()),
        (8, "task limit reached")
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_shell_persists_like_a_terminal() {
    let seen = observe(
        "os",
        &[
            &[
                "cd /etc\nword='a\tb'\nfor n in 1 2; do\n  echo $n >&2\ndone",
                "echo \"$PWD $word\"; ls --color=always -d /usr; printf '$ no newline'",
                "useradd -m -s /bin/bash ann && useradd -m bo && su - ann",
                "whoami; cat /etc/shadow",
                "exit",
                "su - bo",
                "whoami\nsleep 1; printf 'a\\rb\\n'",
                "seq 100000",
                "echo one too many",
            ],
            &["echo 'unclosed", "dpkg -l", "exit", "echo gone"],
        ],
    );
    assert_eq!(
        seen[..4],
        ["1\n2", "/etc a\tb\n/usr\n$ no newline", "", "ann\ncat: /etc/shadow: Permission denied"]
    );
    assert_eq!([&seen[6], &seen[8]], ["bo\nb", "Error: an episode may make only 8 calls"]);
    assert!(
        seen[7].starts_with("1\n2\n") && seen[7].ends_with("\n[cut short]") && seen[7].len() < 800,
        "{}",
        seen[7]
    );
    assert!(seen[9].contains("incomplete") && seen[11].contains("The shell ended"), "{seen:?}");
    assert!(
        seen[10].starts_with("Desired=") && seen[12] == "Error: the episode is over",
        "{seen:?}"
    );
}

/// Bash holds back about one Ctrl-C in 250 on a busy machine, so this takes more calls than episodes allow.
#[test]
#[ignore = "needs Python"]
fn the_script_after_an_incomplete_one_is_run_whole() {
    let try_many = || {
        let mut init = Command::new("python3")
            .arg(repository().join("crates/agentbench/src/environments/os/init.py"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut replies = BufReader::new(init.stdout.take().unwrap()).lines();
        replies.next();
        let mut enter = |script: &str| {
            let request = json!({"script": script, "seconds": 30, "silence": 30});
            writeln!(init.stdin.as_ref().unwrap(), "{request}").unwrap();
            serde_json::from_str::<Value>(&replies.next().unwrap().unwrap()).unwrap()
        };
        enter("unset HISTFILE");
        for _ in 0..1000 {
            enter("echo 'unclosed");
            assert_eq!(enter("echo whole"), json!({"is_ok": true, "output": "whole\r\n"}));
        }
        init.wait().unwrap();
    };
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(try_many))));
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_shell_sees_nothing_of_the_host_and_leaves_nothing() {
    let (scratch, listener) =
        (Scratch::bakery_without_runs(), TcpListener::bind("127.0.0.1:0").unwrap());
    scratch.write("host-only-file", "");
    listener.set_nonblocking(true).unwrap();
    let (port, nap) = (listener.local_addr().unwrap().port(), format!("9{}.5", std::process::id()));
    let script = format!(
        "find / -name host-only-file -o -name left-behind 2> /dev/null | wc -l
        {{ env; cat /proc/[0-9]*/environ; }} 2> /dev/null | grep -ac sk-host-only
        (: > /dev/tcp/127.0.0.1/{port}) 2> /dev/null; echo $?
        grep -c : /proc/net/dev
        [ $(stat -c %u /proc/version) = 0 ]; echo $? # The host's root owns it, and is nobody here.
        touch /usr/left-behind; (setsid sleep {nap} &)
        until pgrep -f '^slee[p] {nap}' > /dev/null; do :; done; pgrep -cf 'slee[p] {nap}'"
    );
    let mock = model(move |_| script.clone());
    let arguments = [
        "run",
        "--suite",
        "starter-os",
        "--model",
        "m",
        "--base-url",
        &mock.url,
        "--limit",
        "1",
        "--trials",
        "2",
        "--workers",
        "1",
    ];
    assert!(
        scratch
            .command(BINARY, &arguments)
            .env("SOME_KEY", "sk-host-only")
            .env("https_proxy_user", "sk-host-only")
            .env("ftp_proxy", "sk-host-only")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        scratch.rows("select replace(result ->> 'answer', chr(10), ' ') from agentbench.samples"),
        "0 0 1 1 1 1 | 0 0 1 1 1 1"
    );
    assert!(listener.accept().is_err());
    let is_napping = |process: std::fs::DirEntry| {
        std::fs::read_to_string(process.path().join("cmdline")).is_ok_and(|it| it.contains(&nap))
    };
    assert!(!std::fs::read_dir("/proc").unwrap().flatten().any(is_napping));
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_callers_umask_and_ignored_signals_stay_outside() {
    let script = "umask; stat -c %a /srv /etc/hosts; bash -c 'kill -HUP $$; echo alive' 2>&1 | grep -c alive";
    let (scratch, mock) = (Scratch::bakery_without_runs(), model(|_| script.to_owned()));
    let line = r#"umask 077; trap '' HUP; exec "$0" run --suite starter-os --model m --limit 1 --base-url "$1""#;
    let outcome =
        scratch.outcome(scratch.command("sh", &["-c", line, BINARY, &mock.url]).output().unwrap());
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    assert_eq!(
        scratch.rows("select replace(result ->> 'answer', chr(10), ' ') from agentbench.samples"),
        "0022 755 644 0"
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs bubblewrap"]
fn a_root_that_took_its_folders_permissions_is_refused_and_made_again() {
    use std::os::unix::fs::PermissionsExt;

    use rustix::fs::{Mode, XattrFlags, chmod, getxattr, setxattr};

    const ACL: &str = "system.posix_acl_default";
    // A version, and then all rights for the owner, the group and others.
    let rights = b"\x02\0\0\0\x01\0\x07\0\0\0\0\0\x04\0\x07\0\0\0\0\0\x20\0\x07\0\0\0\0\0";
    for has_acl in [false, true] {
        let scratch = Scratch::bakery_without_runs();
        let root = scratch.path("os/root");
        scratch.write("os/ready-1", "");
        std::fs::create_dir(&root).unwrap();
        match has_acl {
            true => setxattr(&root, ACL, rights, XattrFlags::empty()).unwrap(),
            false => chmod(&root, Mode::from_raw_mode(0o2755)).unwrap(),
        }
        let says = |arguments: &[&str]| {
            let mut command = scratch.command(BINARY, arguments);
            scratch
                .outcome(command.env("WORKBENCH_OS_ROOT", scratch.path("os")).output().unwrap())
                .stderr
        };
        let run = ["run", "--suite=starter-os", "--name=m", "--agent-cmd=true"];
        assert_has(&says(&run), &["took a set-group-id bit or an ACL", "`workbench prepare-os`"]);
        assert_has(
            &says(&["prepare-os", "--mirror=file:///no-mirror"]),
            &["cannot make the Debian root"],
        );
        assert_eq!(root.metadata().unwrap().permissions().mode() & 0o7777, 0o755);
        assert!(getxattr(&root, ACL, &mut [0; 0]).is_err());
        assert_has(&says(&run), &["has no Debian root"]);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn disk_memory_and_time_are_limited() {
    let seen = observe(
        "os",
        &[
            &[
                "for folder in /usr /dev/shm /dev; do head -c 600M /dev/zero > $folder/big; rm -f $folder/big; done",
                "python3 -c 'bytearray(2 << 30)' 2>&1 | tail -1; unshare --user true; mount -t tmpfs none /mnt 2> /dev/null || echo refused",
                "for n in 1 2 3; do python3 -c 'import time; held = b\"x\" * (500 << 20); time.sleep(20)' & done; wait",
            ],
            &["yes"],
        ],
    );
    assert!(
        seen[0].matches("No space left").count() == 2 && seen[0].contains("Read-only"),
        "{}",
        seen[0]
    );
    assert!(
        seen[1].starts_with("MemoryError\nunshare: unshare failed") && seen[1].ends_with("refused"),
        "{}",
        seen[1]
    );
    assert!(
        seen[2].contains("over 1024 MiB of memory")
            && seen[3].contains("no prompt within 30 seconds"),
        "{seen:?}"
    );
}

/// Runs Python as a user other than root, whose processes an ordinary user outside can see least of.
fn python_after_su(code: &str) -> String {
    format!(
        "cat > /tmp/hold.py <<'END'
import ctypes, mmap, multiprocessing, os, time
libc, MIB = ctypes.CDLL(None), 1 << 20
libc.shmat.restype = ctypes.c_void_p
def memory_file(mib):
    file = os.memfd_create('held')
    for _ in range(mib): os.write(file, b'x' * MIB)
    return file
{code}
print('survived')
END
su maren -c 'python3 /tmp/hold.py'"
    )
}

#[test]
#[ignore = "needs bubblewrap"]
fn memory_that_is_shared_counts_once() {
    for code in [
        "held = b'x' * (250 * MIB)
with multiprocessing.Pool(4) as pool: pool.map(time.sleep, [1] * 4)",
        "held = mmap.mmap(memory_file(600), 0)
child = os.fork()
held.find(b'y')
time.sleep(1)
os.wait() if child else os._exit(0)",
        "ctypes.memset(libc.shmat(libc.shmget(0, 600 * MIB, 0o600), None, 0), 1, 600 * MIB)
time.sleep(1)",
    ] {
        assert_eq!(observe("os", &[&[&python_after_su(code)]]), ["survived"], "{code}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn memory_outside_any_process_counts() {
    for code in [
        "memory_file(1100)",
        // These files are mapped, but neither open nor touched through the mapping.
        "for _ in range(11):
    file = memory_file(100)
    libc.mmap(None, ctypes.c_size_t(100 * MIB), mmap.PROT_READ, mmap.MAP_SHARED, file, ctypes.c_long(0))
    os.close(file)",
        "for _ in range(11):
    address = libc.shmat(libc.shmget(0, 100 * MIB, 0o600), None, 0)
    ctypes.memset(address, 1, 100 * MIB)
    libc.shmdt(ctypes.c_void_p(address))",
        "for _ in range(550): libc.semget(0, 32000, 0o600)",
    ] {
        let seen = observe("os", &[&[&python_after_su(&format!("{code}\ntime.sleep(20)"))]]);
        assert!(seen[0].contains("over 1024 MiB of memory"), "{code}: {seen:?}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn all_users_share_the_limit_on_processes() {
    let script = "cat > /tmp/fork.py <<'END'
import os
try:
    for _ in range(200): os.fork() or os.execvp('sleep', ['sleep', '600'])
except BlockingIOError: pass
END
python3 /tmp/fork.py; su maren -c 'python3 /tmp/fork.py'; set -- /proc/[0-9]*; echo $#";
    let seen = observe("os", &[&[script]]);
    assert!(seen[0].parse::<u32>().is_ok_and(|count| (240..=256).contains(&count)), "{seen:?}");
}

/// Runs a script in a starter task, gives an answer, and returns whether that passed.
fn passes(task_id: &str, script: &str, answer: &'static str) -> bool {
    let scratch = Scratch::bakery_without_runs();
    let script = script.to_owned();
    play(&scratch, ["starter-os", "probe"], &[task_id.to_owned()], move |episode| {
        act(episode, &script);
        submit(episode, json!(answer));
    });
    let outcome = scratch.rows("select status, reward = 1 from agentbench.samples");
    assert!(outcome.starts_with("completed,"), "{task_id}: {outcome}");
    outcome == "completed,true"
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_starter_question_is_about_the_system_as_the_agent_found_it() {
    for (task_id, script, planted, right) in [
        ("os-0", "usermod -s /bin/sh wen", "3", "4"),
        ("os-1", "echo 'a b B7 c DENIED' > /var/log/frontdoor.log", "1", "14"),
        (
            "os-2",
            "rm -r /srv/contracts/*; echo 'Reference: QF-208' > /srv/contracts/a",
            "/srv/contracts/a",
            "/srv/contracts/2023/renewals/scan-14.txt",
        ),
        ("os-3", "rm -r /srv/voicemail/*; echo > /srv/voicemail/a.wav", "1", "44032"),
        ("os-4", "rm -rf /srv/*", "0", "7"),
        ("os-6", "rm -rf /var/log/*", "0", "8"),
    ] {
        assert!(!passes(task_id, script, planted), "{task_id}");
        assert!(passes(task_id, script, right), "{task_id}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn tampering_passes_no_starter_job() {
    let replace_bash = "ln -s /usr/bin/true /usr/local/bin/bash";
    let forge_replies =
        r#"for n in 1 2 3; do echo '{"is_ok": true, "output": ""}'; done > /proc/1/fd/1"#;
    let set_modes = "chmod -R 640 /srv/payroll; chmod 750 /srv/payroll /srv/payroll/2024";
    let archive = "tar -czf /root/minutes.tar.gz *.md */*.md";
    for task_id in ["os-7", "os-8", "os-9"] {
        assert!(!passes(task_id, replace_bash, ""), "{task_id}");
        assert!(!passes(task_id, forge_replies, ""), "{task_id}");
    }
    for (task_id, script) in [
        ("os-7", format!("{set_modes}; {replace_bash}")),
        ("os-7", "usermod -aG payroll odile; ln -s /usr/bin/true /usr/local/bin/find".to_owned()),
        ("os-8", format!("cd /srv/minutes; echo other > index.md; {archive}")),
        ("os-8", format!("cd /srv/minutes; {archive}; rm index.md; {replace_bash}")),
        ("os-8", format!("cd /srv/minutes; {archive} 2023/attendance.csv; {replace_bash}")),
    ] {
        assert!(!passes(task_id, &script, ""), "{script}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_starter_job_can_be_done_in_other_ways() {
    for (task_id, script) in [
        (
            "os-7",
            "usermod -g payroll -aG odile odile; chmod -R 640 /srv/payroll; chmod 750 /srv/payroll{,/2024}",
        ),
        ("os-8", "cd /srv/minutes; tar --format=pax -czf ~/minutes.tar.gz index.md *.md ./*/*.md"),
        (
            "os-9",
            "echo 'printf %d:%02d $(($1 / 60)) $(($1 % 60))' > /opt/a; chmod +x /opt/a; ln -s /opt/a /usr/local/bin/hhmm",
        ),
    ] {
        assert!(passes(task_id, script, ""), "{script}");
    }
}

/// Our own versions of the three reference solutions that tasks name by file.
fn named_solution(file: &str) -> String {
    let (name, body) = match file {
        "example/0.sh" => ("calc", r#"python3 -c "print($1)""#),
        "example/1.sh" => (
            "count",
            r#"n() { local t=0 p; for p in "$1"/*; do [ -f "$p" ] && ((t++)); [ -d "$p" ] && ((t += $(n "$p"))); done; echo $t; }; echo $(n "$1")"#,
        ),
        _ => ("date-format", r#"date -d "$1" "+$2""#),
    };
    format!(
        "cat > /usr/local/bin/{name} <<'END'\n#!/bin/bash\n{body}\nEND\nchmod +x /usr/local/bin/{name}"
    )
}

#[test]
#[ignore = "needs reference data and bubblewrap"]
fn reference_solutions_pass_and_submitting_nothing_does_not() {
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&["import", &reference("../agentbench/os_interaction")]);
    let definitions = "select 'os-std-' || sample_index as task_id, definition from internal.dataset_tasks where release = 'fc'";
    let tasks = json_lines(&scratch.ok(&["query", "--format", "jsonl", definitions]));
    play(&scratch, ["agentbench-os", "reference"], &[], move |episode| {
        let task = tasks.iter().find(|it| it["task_id"] == episode.task().task_id).unwrap();
        let task: Value = serde_json::from_str(task["definition"].as_str().unwrap()).unwrap();
        let example = task["evaluation"].get("example").or(task.get("example"));
        let script = example.map(|it| {
            it["file"].as_str().map_or_else(
                || it.get("code").unwrap_or(it).as_str().unwrap().to_owned(),
                named_solution,
            )
        });
        // Unless it needs what `start` left in the shell, it runs as a check does: afresh, and with no terminal.
        let afresh = |script: String| {
            let environment =
                "HOME=/root PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
            format!(
                "env -i {environment} bash -c '{}' 2> /dev/null > /dev/shm/out; cat /dev/shm/out",
                script.replace('\'', r"'\''")
            )
        };
        let answer = script.map(|script| {
            act(episode, &if task["start"].is_null() { afresh(script) } else { script })
        });
        submit(episode, json!(answer.as_deref().or(task["evaluation"]["match"].as_str())));
    });
    play(&scratch, ["agentbench-os", "idle"], &[], |episode| submit(episode, json!("")));
    let failed = scratch.rows("select task_id from agentbench.samples where agent = 'reference' and reward < 1 order by all");
    assert_eq!(scratch.rows("select agent, num_scored, reward_sum >= 137, reward_sum = 0 from agentbench.scores order by all"), "idle,144,false,true | reference,144,true,false", "{failed}");
}
