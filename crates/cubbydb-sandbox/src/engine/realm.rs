//! A QuickJS runtime with its limits in place, and the sandbox's own JavaScript.

use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use rquickjs::module::{Declared, WriteOptions};
use rquickjs::{Context, Ctx, Function, Module, Object, Runtime, TypedArray, qjs};

use super::allocator::Metered;
use super::calls::Calls;
use super::log::Log;
use super::meter::Meter;
use super::{Setup, crypto, text, url};
use crate::error::{Error, Result};

/// The stack that a plugin may use.
pub(super) const STACK_BYTES: usize = 2 * 1024 * 1024;

/// The one module that a plugin may import. EmDash's own sandboxes have the same.
const EMDASH: &str = "export const definePlugin = (plugin) => plugin;";

/// It has no module loader, and none of QuickJS's `std` and `os`: `native` is the only way out.
pub(super) struct Realm {
    pub(super) context: Context,
    pub(super) setup: Arc<Setup>,
    pub(super) meter: Rc<Meter>,
    pub(super) calls: Rc<Calls>,
    pub(super) log: Rc<Log>,
}

impl Realm {
    pub(super) fn new(setup: Arc<Setup>) -> Result<Self> {
        let meter = Rc::new(Meter::new(setup.options.limits));
        let runtime =
            Runtime::new_with_alloc(Metered(Rc::clone(&meter))).map_err(Error::failure)?;
        runtime.set_max_stack_size(STACK_BYTES);
        let context = Context::full(&runtime).map_err(Error::failure)?;
        interrupt_at_limits(&context, Rc::clone(&meter));
        let log = Log::watching(&runtime, Arc::clone(&setup));
        let calls = Rc::new(Calls::new(Arc::clone(&setup), Rc::clone(&meter)));
        Ok(Self { context, setup, meter, calls, log })
    }

    /// Sets up the globals and `ctx`, and gives the `Runtime` of `js/src/sandbox/runtime.ts`.
    pub(super) fn start<'js>(&self, ctx: &Ctx<'js>) -> rquickjs::Result<Object<'js>> {
        let (module, evaluated) = runtime_module(ctx)?.eval()?;
        evaluated.finish::<()>()?;
        Module::evaluate(ctx.clone(), "emdash", EMDASH)?.finish::<()>()?;
        module.get::<_, Function>("start")?.call((self.native(ctx)?, &*self.setup.description))
    }

    /// The `Native` of `js/src/sandbox/native.ts`. The plugin may get hold of it, and gains nothing.
    fn native<'js>(&self, ctx: &Ctx<'js>) -> rquickjs::Result<Object<'js>> {
        let native = Object::new(ctx.clone())?;
        let (calls, log, epoch) = (Rc::clone(&self.calls), Rc::clone(&self.log), Instant::now());
        let [for_random, for_hash] = [&self.meter; 2].map(Rc::clone);
        macro_rules! provide {
            ($($name:literal => $function:expr,)*) => {
                $(native.set($name, Function::new(ctx.clone(), $function)?)?;)*
            };
        }
        let for_waits = Rc::clone(&calls);
        provide! {
            "call" => move |id, message, function| calls.start(id, message, function),
            "endWait" => move |id| for_waits.end_wait(id),
            "log" => move |level: String, line: String| log.write_named(level, &line),
            "now" => move || epoch.elapsed().as_secs_f64() * 1000.0,
            "uuid" => || uuid::Uuid::new_v4().to_string(),
            "random" => move |ctx: Ctx<'js>, length| crypto::random(ctx, &for_random, length),
            "hash" => move |ctx: Ctx<'js>, name: String, data, key: Option<TypedArray<'js, u8>>| {
                crypto::hash(ctx, &for_hash, &name, &data, key.as_ref())
            },
            "parseUrl" => url::parse,
            "getUrlPart" => url::get_part,
            "setUrlPart" => url::set_part,
            "parseQuery" => url::parse_query,
            "encodeQueryPart" => url::encode_component,
            "encodeText" => text::encode,
            "decodeText" => text::decode,
        }
        Ok(native)
    }
}

/// A plugin cannot catch an interrupt, but a promise's executor turns one into a rejection. So a
/// stopped plugin also loses its stack, and can call nothing more.
#[allow(unsafe_code)]
fn interrupt_at_limits(context: &Context, meter: Rc<Meter>) {
    let runtime = context.get_runtime_ptr();
    context.runtime().set_interrupt_handler(Some(Box::new(move || {
        let stops = meter.interrupts();
        if stops {
            // SAFETY: only that runtime calls this, so it is alive, and on this thread.
            unsafe { qjs::JS_SetMaxStackSize(runtime, 1) };
        }
        stops
    })));
}

/// The sandbox's own JavaScript, which a process compiles once.
#[allow(unsafe_code)]
fn runtime_module<'js>(ctx: &Ctx<'js>) -> rquickjs::Result<Module<'js, Declared>> {
    static BYTECODE: OnceLock<Vec<u8>> = OnceLock::new();
    if let Some(bytecode) = BYTECODE.get() {
        // SAFETY: this same engine wrote it, below, and it is never freed.
        return unsafe { Module::load(ctx.clone(), bytecode) };
    }
    let module = Module::declare(ctx.clone(), "cubbydb", include_str!("../runtime.generated.js"))?;
    let bytecode = module.write(WriteOptions { strip_source: true, ..WriteOptions::default() })?;
    BYTECODE.get_or_init(|| bytecode);
    Ok(module)
}
