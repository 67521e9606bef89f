//! Keeps the library's warnings, for the cases that look for one.

use std::io;

use parking_lot::Mutex;

static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Lines;

impl io::Write for Lines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        LOG.lock().push(String::from_utf8_lossy(line).into_owned());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn start() {
    tracing_subscriber::fmt().with_max_level(tracing::Level::WARN).with_writer(|| Lines).init();
}

pub(crate) fn lines_with(text: &str) -> Vec<String> {
    LOG.lock().iter().filter(|line| line.contains(text)).cloned().collect()
}
