//! Drives a plugin's promises, timers and calls until an invocation ends.

use std::time::Duration;

use rquickjs::function::IntoArgs;
use rquickjs::promise::PromiseState;
use rquickjs::{Ctx, FromJs, Function, Module, Object, Promise, Value};

use super::realm::Realm;
use super::{Group, Handlers};
use crate::error::{Error, ErrorKind, Result};
use crate::{Level, Script};

pub(super) struct EventLoop<'a, 'js> {
    realm: &'a Realm,
    ctx: Ctx<'js>,
    runtime: Object<'js>,
}

impl<'a, 'js> EventLoop<'a, 'js> {
    /// Evaluates the plugin's module.
    pub(super) fn load(realm: &'a Realm, ctx: Ctx<'js>) -> Result<(Self, Handlers)> {
        let runtime = realm.start(&ctx).map_err(Error::failure)?;
        let this = Self { realm, ctx, runtime };
        let handlers = this.invocation(|| {
            let code = &*realm.setup.script.code;
            let module = Module::declare(this.ctx.clone(), Script::NAME, code);
            let (module, evaluated) = this.caught(module.and_then(Module::eval))?;
            this.settle::<()>(&evaluated)?;
            let plugin: Value = this.caught(module.get("default"))?;
            serde_json::from_str(&this.call::<String>("adopt", (plugin,))?).map_err(Error::failure)
        });
        Ok((this, handlers.map_err(|error| error.while_loading(Script::NAME))?))
    }

    pub(super) fn invoke(&self, group: Group, name: String, event: String) -> Result<String> {
        self.invocation(|| self.settle(&self.call("invoke", (group.name(), name, event))?))
    }

    fn invocation<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        self.realm.meter.begin();
        let result = run();
        // Before the host hears that a plugin was stopped, or one of its waits could still lease a message.
        self.realm.calls.end_waits();
        self.realm.meter.check()?;
        self.call::<()>("finish", ())?;
        self.realm.log.finish();
        result
    }

    /// Runs until the promise is settled and no call is in flight, awaited or not.
    fn settle<T: FromJs<'js>>(&self, promise: &Promise<'js>) -> Result<T> {
        let Realm { meter, calls, .. } = self.realm;
        // Its rejection is the invocation's error, and no unhandled one.
        self.call::<()>("expect", (promise.clone(),))?;
        loop {
            while let Err(failed) = self.ctx.drain_jobs() {
                let thrown = self.caught(failed.into_value(&self.ctx))?;
                self.uncaught(self.error_from(thrown))?;
            }
            meter.check()?;
            let timer = if promise.state() == PromiseState::Pending { self.tick()? } else { None };
            if timer.is_none() && !calls.any_in_flight() {
                let stalled = "the plugin waits for a promise that nothing can settle";
                let result =
                    promise.result().ok_or_else(|| Error::new(ErrorKind::Stalled, stalled));
                return self.caught(result?);
            }
            let wait = timer.unwrap_or(Duration::MAX).min(meter.time_left());
            if let Some(reply) = calls.next_reply(wait) {
                self.call::<()>("answer", reply)?;
            }
        }
    }

    /// Runs a timer if one is due, and gives how long it is until the next.
    fn tick(&self) -> Result<Option<Duration>> {
        let milliseconds: Option<f64> =
            self.call("tick", ()).or_else(|error| self.uncaught(error).map(|()| Some(0.0)))?;
        Ok(milliseconds.map(|wait| Duration::try_from_secs_f64(wait / 1000.0).unwrap_or_default()))
    }

    /// What a timer or a microtask throws is logged, and the invocation goes on.
    fn uncaught(&self, error: Error) -> Result<()> {
        if error.kind() != ErrorKind::Thrown {
            return Err(error);
        }
        self.realm.log.write(Level::Error, &format!("uncaught {error}"));
        Ok(())
    }

    fn call<T: FromJs<'js>>(&self, name: &str, arguments: impl IntoArgs<'js>) -> Result<T> {
        self.caught(self.try_call(name, arguments))
    }

    fn try_call<T: FromJs<'js>>(
        &self,
        name: &str,
        arguments: impl IntoArgs<'js>,
    ) -> rquickjs::Result<T> {
        self.runtime.get::<_, Function>(name)?.call(arguments)
    }

    fn caught<T>(&self, result: rquickjs::Result<T>) -> Result<T> {
        result.map_err(|cause| match cause {
            rquickjs::Error::Exception => self.error_from(self.ctx.catch()),
            other => Error::new(ErrorKind::Thrown, other.to_string()),
        })
    }

    fn error_from(&self, thrown: Value<'js>) -> Error {
        if let Err(stopped) = self.realm.meter.check() {
            return stopped;
        }
        let text = self.try_call::<String>("describe", (thrown,)).map_err(|_| self.ctx.catch());
        text.ok().and_then(|text| serde_json::from_str(&text).ok()).map_or_else(
            || Error::new(ErrorKind::Thrown, "the plugin threw a value that cannot be shown"),
            Error::thrown,
        )
    }
}
