//! Drives Chromium through ChromeDriver, on a loopback port.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub struct Browser {
    driver: Child,
    session: String,
    agent: ureq::Agent,
}

impl Browser {
    pub fn open(page: &Path) -> Browser {
        let mut driver = Command::new("chromedriver")
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn()
            .expect("install chromedriver");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map(Result::unwrap);
        let port = lines
            .find_map(|line| {
                Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
            })
            .unwrap();
        std::thread::spawn(move || lines.count());
        let agent =
            ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let mut browser =
            Browser { driver, session: format!("http://127.0.0.1:{port}/session"), agent };

        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--window-size=1400,1000",
            "--disable-dev-shm-usage",
        ];
        flags.extend([
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-quic",
            "--disable-sync",
        ]);
        // Chromium's own sandbox does not start for root.
        if Command::new("id").arg("-u").output().is_ok_and(|it| it.stdout == b"0\n") {
            flags.push("--no-sandbox");
        }
        let options =
            json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}});
        let started = browser.post("", json!({"capabilities": {"alwaysMatch": options}}));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser.go("/url", json!({"url": format!("file://{}", page.display())}));
        browser
    }

    /// `/back`, `/forward` or `/refresh`.
    pub fn navigate(&self, command: &str) {
        self.go(command, json!({}));
    }

    /// Follows a link within the report, given as the names and values of its address.
    pub fn visit(&self, address: Value) {
        let script = "location.hash = new URLSearchParams(arguments[0]).toString()";
        self.go("/execute/sync", json!({"script": script, "args": [address]}));
    }

    /// Gives the page so many pixels across, which may be fewer than a window can have.
    pub fn resize(&self, width: u32) {
        let metrics =
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.go(
            "/goog/cdp/execute",
            json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": metrics}),
        );
    }

    /// As a PNG file's bytes.
    pub fn screenshot(&self) -> Vec<u8> {
        let shot =
            self.post("/goog/cdp/execute", json!({"cmd": "Page.captureScreenshot", "params": {}}));
        BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap()
    }

    /// Does something, and waits until the report shows its address and has ended any search.
    fn go(&self, path: &str, body: Value) {
        self.post(path, body);
        self.evaluate("new Promise(function wait(done) { document.body.dataset.shown === location.hash ? drawing.then(() => searching).then(done) : setTimeout(wait, 2, done) })");
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// What a reader sees of an element.
    pub fn text(&self, selector: &str) -> String {
        self.evaluate(&format!("document.querySelector({selector:?}).innerText"))
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn click(&self, selector: &str) {
        let found = self.post("/element", json!({"using": "css selector", "value": selector}));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.go(&format!("/element/{id}/click"), json!({}));
    }

    /// Presses keys wherever the focus is.
    pub fn press(&self, keys: &str) {
        for key in keys.chars() {
            let actions = ["keyDown", "keyUp"].map(|it| json!({"type": it, "value": key}));
            self.go(
                "/actions",
                json!({"actions": [{"type": "key", "id": "keyboard", "actions": actions}]}),
            );
        }
    }

    pub fn console(&self) -> Value {
        self.post("/se/log", json!({"type": "browser"}))
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let mut response =
            self.agent.post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let mut reply: Value =
            serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap();
        assert!(response.status().is_success(), "{reply}");
        reply["value"].take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}
