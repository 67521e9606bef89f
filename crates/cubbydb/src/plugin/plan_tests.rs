//! What SQLite makes of the statements of each shape of page.

#[path = "../../tests/servers/shapes.rs"]
mod shapes;

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use rusqlite::{Connection, StatementStatus, params_from_iter, types::Value};

use super::Plugin;
use crate::Store;
use crate::backend::{Executor, Fault, Param, Read, Rows, Session, Statement, Written};
use crate::table::Route;

struct Recorder(Arc<dyn Executor>, Mutex<Vec<Statement>>);

#[async_trait]
impl Executor for Recorder {
    async fn read(&self, read: Read) -> Result<Rows, Fault> {
        self.1.lock().clone_from(&read.statements);
        self.0.read(read).await
    }

    async fn write(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        self.0.write(statements).await
    }
}

#[async_trait]
impl Session for Recorder {
    async fn commit(&self) -> Result<(), Fault> {
        Ok(())
    }
}

/// The lines of a statement's plan, and the steps that it takes.
fn examine(connection: &Connection, statement: &Statement) -> (Vec<String>, usize) {
    let params = || {
        params_from_iter(statement.params.iter().map(|param| match param {
            Param::Integer(integer) => Value::Integer(*integer),
            Param::Text(text) => Value::Text(text.clone()),
        }))
    };
    let mut explain = connection.prepare(&format!("EXPLAIN QUERY PLAN {}", statement.sql)).unwrap();
    let plan = explain.query_map(params(), |row| row.get(3)).unwrap().map(Result::unwrap).collect();
    let mut run = connection.prepare(&statement.sql).unwrap();
    run.query_map(params(), |_| Ok(())).unwrap().for_each(Result::unwrap);
    (plan, run.get_status(StatementStatus::VmStep) as usize)
}

#[tokio::test]
async fn every_shape_seeks_an_index_and_neither_scans_nor_sorts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plans.db");
    let plugin = shapes::load(&Store::open(path.to_str().unwrap()).await.unwrap()).await;
    let recorder =
        Arc::new(Recorder(Arc::clone(&plugin.database().backend) as _, Mutex::default()));
    let plugin = Plugin { route: Route::through(Arc::clone(&recorder) as _), ..plugin };
    let shapes = shapes::fill(&plugin).await;
    let connection = Connection::open(path).unwrap();

    for statistics in ["SELECT 1", "ANALYZE"] {
        connection.execute_batch(statistics).unwrap();
        for shape in &shapes {
            shapes::query(&plugin, &shape.params).await;
            let merges = shape.gathers();
            for statement in recorder.1.lock().iter() {
                let (plan, steps) = examine(&connection, statement);
                let says = format!("{} after {statistics}: {steps} steps, {plan:#?}", shape.name);
                // With no bound to seek, the walk starts at one end of the index.
                let is_unbounded = shape.name == "order alone" || shape.probed() > 0;
                let verb = if is_unbounded { "SCAN" } else { "SEARCH" };
                let (table, index) = match shape.has_elements() {
                    true => ("entry", "PRIMARY KEY (v0="),
                    false => ("cubby_c", "INDEX cubby_i"),
                };
                let walk = plan.iter().find(|line| line.contains(table)).unwrap();
                assert!(walk.starts_with(verb) && walk.contains(index), "{says}");
                // A merge keeps the best page so far in a sorter, which the steps show to stay small.
                assert!(merges || plan.len() == 1, "{says}");
                let most = match (merges, shape.probed()) {
                    (true, _) => (2200 * shape.walks).min(4400),
                    (false, 0) => 600,
                    (false, _) => 1000 * shape.walks,
                };
                assert!(steps < most, "{says}");
            }
        }
    }
}
