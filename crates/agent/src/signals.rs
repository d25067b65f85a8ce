//! Turns the signals that would end the process into a future, so that a run can stop cleanly.

/// A future that ends at Ctrl-C, a request to end or the loss of the terminal, or never unless `is_watched`. From the
/// call on, watched signals no longer end the process.
pub fn interrupt(is_watched: bool) -> impl Future<Output = ()> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        is_watched.then(|| {
            let hangup =
                if heeds_hangups() { SignalKind::hangup() } else { SignalKind::terminate() };
            (signal(SignalKind::interrupt()), signal(SignalKind::terminate()), signal(hangup))
        })
    };
    async move {
        #[cfg(unix)]
        if let Some((Ok(mut first), Ok(mut second), Ok(mut third))) = signals {
            return tokio::select! { _ = first.recv() => (), _ = second.recv() => (), _ = third.recv() => () };
        }
        if !is_watched || tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}

/// Whether a hang-up would end this process. Under `nohup` it would not, and watching for one would undo that. Only
/// Linux says which it is.
#[cfg(unix)]
fn heeds_hangups() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|signals| signals & 1 == 0)
}
