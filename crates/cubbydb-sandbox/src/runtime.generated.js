// @generated from js/src/sandbox by `npm run build:sandbox`. Do not edit.
var StorageError=class extends Error{name="StorageError";constructor(message2,details,options2){super(message2,options2);
Object.assign(this,details)}};var StorageQueryError=class extends StorageError{name="StorageQueryError"};var InvalidCursorError=class extends StorageError{name="\
InvalidCursorError"};var StorageAccessError=class extends StorageError{name="StorageAccessError"};var StorageUniqueError=class extends StorageError{name="\
StorageUniqueError"};var StorageQuotaError=class extends StorageError{name="StorageQuotaError"};var StorageSerializationError=class extends StorageError{name="\
StorageSerializationError"};var CLASSES={InvalidCursorError,StorageAccessError,StorageQueryError,StorageQuotaError,StorageSerializationError,StorageUniqueError};
function fromWire({message:message2,data:{name,...details}}){if(name==="TypeError")return Object.assign(new TypeError(message2),
details);return new(CLASSES[name]??StorageError)(message2,details)}function invalid(message2){return fromWire({message:message2,
data:{name:"TypeError",code:"STORAGE_INVALID_ARGUMENT",retryable:false}})}function overLimit(message2){return fromWire({
message:message2,data:{name:"TypeError",code:"STORAGE_LIMIT_EXCEEDED",retryable:false}})}function kindOf(value){return Object.prototype.toString.call(value).slice(8,-1)}function describe(value){if(value===null||
value===void 0||typeof value==="number")return String(value);if(typeof value!=="object")return`a ${typeof value}`;return`\
an instance of ${value.constructor?.name??kindOf(value)}`}function quoted(text2){return JSON.stringify(text2.length>100?
`${text2.slice(0,100)}\u2026`:text2)}var wellFormed=text2=>text2.replace(/\p{Surrogate}/gu,"\uFFFD");function survives(value){
switch(typeof value){case"number":return Number.isFinite(value);case"object":return value===null||Array.isArray(value)||
kindOf(value)==="Object";default:return typeof value==="string"||typeof value==="boolean"||value===void 0}}function checkMember(key2,value){
const isInvalidDate=value===null&&this[key2]instanceof Date;if(survives(value)&&!isInvalidDate)return value;const what=isInvalidDate?
"an invalid date":describe(value);throw invalid(`${key2?quoted(key2):"the value"} is ${what}, which JSON cannot hold`)}function isPlain(value,depth){
if(typeof value!=="object"||value===null)return survives(value);if(depth>32||"toJSON"in value)return false;if(Array.isArray(
value))return value.every(element=>isPlain(element,depth+1));if(Object.getPrototypeOf(value)!==Object.prototype)return false;
for(const key2 in value){if(!isPlain(value[key2],depth+1))return false}return true}function encode(value){if(value===void 0)
throw invalid("the value is undefined, which JSON cannot hold");try{return isPlain(value,0)?JSON.stringify(value):JSON.stringify(
value,checkMember)}catch(cause){if(cause instanceof TypeError&&"code"in cause)throw cause;if(cause instanceof RangeError)
throw overLimit(`the value is too deep or too large: ${cause.message}`);throw invalid(`the value cannot be written as JS\
ON: ${cause instanceof Error?cause.message:cause}`)}}var MIB=1024*1024;var PAGE_ITEMS=100;var MESSAGE_BYTES=32*MIB;var ATOMIC_RESULT_BYTES=15*MIB;var RECEIVE_MESSAGES=1e3;var ERROR_BYTES=2048;var WAIT_MS=6e4;function waiting({waitMs}){return typeof waitMs==="number"&&waitMs>0?{waitMs}:void 0}function inTurn(run,{waitMs,isUnordered},send,lifetime){
if(isUnordered)return send();if(waitMs===void 0)return run(send);const started=run(()=>{const reply=Promise.resolve(send());
reply.catch(()=>{});lifetime?.hold(reply);return{reply}});return Promise.resolve(started).then(({reply})=>reply)}function calls(send,lifetime){
async function call(method,params,writes,manner){const message2=`{"jsonrpc":"2.0","id":1,"method":"${method}","params":${encode(
params)}}`;if(message2.length>MESSAGE_BYTES){throw overLimit(`over the limit of ${MESSAGE_BYTES} bytes in a message (32 \
MiB)`)}const reply=await send(message2,writes,manner?{method,params,...manner}:{method,params});if(reply.error)throw fromWire(
reply.error);return reply.result}return{read:(method,params,manner)=>call(method,params,false,manner),write:(method,params,manner)=>call(
method,params,true,manner),lifetime}}var BOUNDS=["gt","gte","lt","lte"];var FIELD_LISTS=["unset","groupBy","sum","avg","min","max"];function isPlain2(value){
if(typeof value!=="object"||value===null)return false;const prototype=Object.getPrototypeOf(value);if(prototype===null||
prototype===Object.prototype)return true;return Object.getPrototypeOf(prototype)===null&&Object.keys(prototype).length===
0}function plain(value,what,check){if(!isPlain2(value))throw invalid(`${what} must be a plain object, not ${describe(value)}`);
const members=Object.entries(value);if(members.length!==Reflect.ownKeys(value).length||typeof value["toJSON"]==="functio\
n"){throw invalid(`${what} has a symbol, a hidden member or a toJSON method, so JSON would change it`)}return Object.fromEntries(
members.map(([name,member])=>[name,check(member,name)]))}function scalar(value,what){if(value===null||typeof value==="st\
ring"||typeof value==="boolean")return value;if(Number.isFinite(value))return value;throw invalid(`${what} cannot be ${describe(
value)}`)}function filter(value,field){const what=`the filter on ${quoted(field)}`;if(typeof value!=="object"||value===null)
return scalar(value,what);return plain(value,what,(operand,operator)=>{if(operand===void 0&&BOUNDS.includes(operator))return void 0;
const where=`${quoted(operator)} in ${what}`;if(!Array.isArray(operand))return scalar(operand,where);return Array.from(operand,
item=>scalar(item,`a value of ${where}`))})}function branch(value){return plain(value,'a branch of "$or"',(member,name)=>{
if(name==="$or")throw invalid('"$or" cannot stand inside a branch of "$or"; list its branches beside the others');return filter(
member,name)})}function condition(value,name){return name==="$or"?list(value,'"$or"',branch):filter(value,name)}function delta(value,field){
return value===void 0?void 0:plain(value,`the delta of ${quoted(field)}`,scalar)}function fields(value,what){return list(
value,what,field=>text(field,`a field of ${what}`))}var OPTIONS=new Map([["where",(value,what)=>plain(value,what,condition)],
["orderBy",(value,what)=>plain(value,what,(order,field)=>scalar(order,`the order of ${quoted(field)}`))],["set",(value,what)=>plain(
value,what,member=>member)],["delta",(value,what)=>plain(value,what,delta)],["create",value=>value],["body",value=>value],
...FIELD_LISTS.map(name=>[name,fields])]);var POSITIONAL=["collection","id","key","prefix","expectedRevision","data","va\
lue"];function option(value,name){return value===void 0?void 0:(OPTIONS.get(name)??scalar)(value,quoted(name))}function options(value={},positional=POSITIONAL){
return plain(value,"the options",(member,name)=>{if(positional.includes(name))throw invalid(`unknown option ${quoted(name)}`);
return option(member,name)})}function parameter(value,name){return name==="data"||name==="value"?value:option(value,name)}
function message(value){return plain(value,"a message",option)}function step(value){return plain(value,"a step",(member,name)=>name===
"params"?plain(member,"a step's params",parameter):scalar(member,`${quoted(name)} of a step`))}function known(given,types){
return plain(given??{},"the options",(value,name)=>{if(!Object.hasOwn(types,name))throw invalid(`unknown option ${quoted(
name)}`);const type=types[name];if(value!==void 0&&typeof value!==type)throw invalid(`${quoted(name)} must be a ${type}`);
return value})}function nothingMore(rest,call){if(rest.some(value=>value!==void 0))throw invalid(`${call} takes no such \
argument`)}function text(value,what){if(typeof value!=="string")throw invalid(`${what} must be a string, not ${describe(
value)}`);return value}function key(value){if(value==="")throw invalid("a key must not be empty");return text(value,"a k\
ey")}function prefix(value=""){return text(value,"a prefix")}function list(value,what,check){if(!Array.isArray(value))throw invalid(
`${what} must be an array, not ${describe(value)}`);return Array.from(value,item=>check(item))}function revision(value){if(value===void 0){throw invalid("the expected revision is missing; pass one, or null to create\
 only if absent")}return value===null?null:text(value,"the expected revision")}function asks(value){return isPlain2(value)&&Object.values(value).some(member=>member!==void 0)}function isNothing(value){
return value===void 0||value===null||isPlain2(value)&&!asks(value)}function fromLoop(args){const[item,place,whole]=args;
if(args.length===2)return Number.isInteger(place)&&place>=0;if(args.length!==3||typeof whole!=="object"||whole===null)return false;
if(Symbol.iterator in whole&&"has"in whole)return true;return(typeof place==="number"||typeof place==="string")&&Object.
is(Reflect.get(whole,place),item)}function refusal(name,count,args){if(args.slice(count).every(isNothing)||fromLoop(args))
return void 0;const most=count===1?"one":count||"none";return invalid(`${name} takes no such argument: it has ${most}, a\
nd was given ${args.length}`)}function refuseExtra(name,count,args){const error=refusal(name,count,args);if(error)throw error}
function exact(methods){const guarded=Object.entries(methods).map(([name,method])=>{const count=method.length;const guard=(...args)=>{
const error=args.length>count&&refusal(name,count,args);return error?Promise.reject(error):method(...args)};return[name,
guard]});return Object.fromEntries(guarded)}var Stop=class{isStopped=false;#listeners=new Set;stop=()=>{if(this.isStopped)return;this.isStopped=true;for(const listener of this.#listeners)
listener()};on(listener){if(this.isStopped)listener();else this.#listeners.add(listener);return()=>void this.#listeners.
delete(listener)}follow(signal,closing){if(signal?.aborted)this.stop();signal?.addEventListener("abort",this.stop);const off=closing?.
on(this.stop);return()=>{signal?.removeEventListener("abort",this.stop);off?.()}}};function checkSignal(signal){if(signal&&
typeof signal.addEventListener!=="function")throw invalid('"signal" must be an AbortSignal')}var Lifetime=class{closing=new Stop;#held=new Set;hold(work){
const held=Promise.allSettled([work]).then(()=>this.#held.delete(held));this.#held.add(held)}async released(){await Promise.
all(this.#held)}};var OVER_HTTP_MS=2e4;var pollMs=({lifetime})=>lifetime?WAIT_MS:OVER_HTTP_MS;var LONGEST_TIMER_MS=2**31-1;var[FIRST_PAUSE_MS,
LONGEST_PAUSE_MS]=[50,2e3];var now=()=>typeof performance==="undefined"?Date.now():performance.now();function after(ms,callback){
const timer=setTimeout(callback,Math.min(ms,LONGEST_TIMER_MS));return()=>clearTimeout(timer)}async function pause(ms,stop){
const undo=[];await new Promise(resolve=>undo.push(after(ms,resolve),stop.on(resolve)));for(const step2 of undo)step2()}
async function outlasting(call,stop){for(let pauseMs=FIRST_PAUSE_MS;;pauseMs=Math.min(2*pauseMs,LONGEST_PAUSE_MS)){try{return await call()}catch(error){
const{code,retryable,retryAfterMs=0}=error;if(!retryable&&code!=="STORAGE_OUTCOME_UNKNOWN")throw error;if(stop.isStopped)
return void 0;await pause(Math.max(pauseMs,retryAfterMs),stop)}}}async function pace(began,stop){if(now()-began<OVER_HTTP_MS/
2)await pause(2*FIRST_PAUSE_MS,stop)}var METHOD="storage.changes";function watch(calls2,collection2,options2){const present=isPlain2(options2)&&options2["aft\
er"]===null?{...options2,after:void 0}:options2;const{signal,...given}=known(present,{after:"string",limit:"number",signal:"\
object"});checkSignal(signal);const params={collection:collection2,...given};let first=params.after==="now"?calls2.read(
METHOD,{...params}):void 0;first?.catch(()=>{});function next(stop){const started=first;first=void 0;if(stop.isStopped)return void 0;
if(params.after==="now")return started??calls2.read(METHOD,{...params});const waitMs=pollMs(calls2);return calls2.read(METHOD,
{...params,waitMs},{waitMs,stop})}async function*pages(){const stop=new Stop;const letGo=stop.follow(signal,calls2.lifetime?.
closing);try{while(true){const began=now();const page=await outlasting(async()=>next(stop),stop);if(!page||stop.isStopped)
return;const hasWaited=params.after!=="now";params.after=page.cursor;if(page.changes.length>0)yield page;else if(hasWaited)
await pace(began,stop)}}finally{letGo()}}return pages()}var checkId=id=>text(id,"an id");var checkIds=ids=>list(ids,"the ids",checkId);function checkItem(given){const item=Object(
given);const id=checkId(item.id);return typeof item.toJSON==="function"?{id,toJSON:()=>item.toJSON?.()}:{...item}}function iterator(name,args,make){
try{refuseExtra(name,1,args);return make()}catch(error){return(async function*(){yield await Promise.reject(error)})()}}
function collection(calls2,name){const read=(method,params)=>calls2.read(`storage.${method}`,{collection:name,...params});
const write=(method,params)=>calls2.write(`storage.${method}`,{collection:name,...params});const methods=exact({get:async id=>read(
"get",{id:checkId(id)}),exists:async id=>read("exists",{id:checkId(id)}),getVersioned:async id=>read("getVersioned",{id:checkId(
id)}),describe:async id=>read("describe",{id:checkId(id)}),expire:async(id,ttlMs)=>write("expire",{id:checkId(id),...options(
{ttlMs})}),put:async(id,data,options2)=>void await write("put",{id:checkId(id),data,...options(options2)}),delete:async id=>write(
"delete",{id:checkId(id)}),compareAndSet:async(id,revision2,data,options2)=>write("compareAndSet",{id:checkId(id),expectedRevision:revision(
revision2),data,...options(options2)}),compareAndDelete:async(id,revision2)=>write("compareAndDelete",{id:checkId(id),expectedRevision:revision(
revision2)}),updateIf:async(id,args)=>write("updateIf",{id:checkId(id),...options(args)}),upsert:async(id,args)=>write("\
upsert",{id:checkId(id),...options(args)}),updateWhere:async args=>write("updateWhere",options(args)),deleteWhere:async where=>write(
"deleteWhere",options({where})),aggregate:async options2=>read("aggregate",options(options2)),deleteMany:async ids=>write(
"deleteMany",{ids:checkIds(ids)}),query:async options2=>read("query",options(options2)),explain:async options2=>read("ex\
plain",options(options2)),count:async where=>read("count",options({where})),search:async(text2,options2)=>read("search",
{text:text(text2,"the text of a search"),...options(options2,["collection","text"])}),async changes(options2){const params={
collection:name,...options(options2)};if(params["after"]==="now"&&waiting(params)){params["after"]=(await calls2.read("s\
torage.changes",{...params,waitMs:0})).cursor}return calls2.read("storage.changes",params,waiting(params))},async getMany(ids){
const found=await read("getMany",{ids:checkIds(ids)});return new Map(found.map(({id,data})=>[id,data]))}});async function*pages(params){
params["limit"]??=PAGE_ITEMS;do{const page=await read("query",params);yield*page.items;params["cursor"]=page.cursor}while(params["\
cursor"])}return Object.freeze({...methods,async putMany(items,...rest){nothingMore(rest,"putMany, whose items each have\
 their own ttlMs,");await write("putMany",{items:list(items,"the items",checkItem)})},iterate:(...args)=>iterator("itera\
te",args,()=>pages(options(args[0]))),watch:(...args)=>iterator("watch",args,()=>watch(calls2,name,args[0]))})}function kv({read,write},base){const full=key2=>base+key(key2);const methods=exact({get:async key2=>read("kv.get",{key:full(
key2)}),getVersioned:async key2=>read("kv.getVersioned",{key:full(key2)}),describe:async key2=>read("kv.describe",{key:full(
key2)}),expire:async(key2,ttlMs)=>write("kv.expire",{key:full(key2),...options({ttlMs})}),set:async(key2,value,options2)=>void await write(
"kv.set",{key:full(key2),value,...options(options2)}),delete:async key2=>write("kv.delete",{key:full(key2)}),compareAndSet:async(key2,revision2,value,options2)=>write(
"kv.compareAndSet",{key:full(key2),expectedRevision:revision(revision2),value,...options(options2)}),compareAndDelete:async(key2,revision2)=>write(
"kv.compareAndDelete",{key:full(key2),expectedRevision:revision(revision2)}),async list(prefix2,options2){const params=options(
options2);params["prefix"]=base+prefix(prefix2);if(typeof params["after"]==="string")params["after"]=base+params["after"];
const entries=await read("kv.list",params);return entries.map(({key:key2,value})=>({key:key2.slice(base.length),value}))}});
return Object.freeze(methods)}var GATHER_MS=10;function errorText(thrown){try{return wellFormed(String(thrown).slice(0,ERROR_BYTES))}catch{return"the \
handler threw a value that cannot be shown"}}var Leases=class{#worker;#since=new Map;#done=[];#inFlight=new Set;#isAcknowledging=false;#cancelGathering;#cancelExtending;constructor(worker){
this.#worker=worker}get size(){return this.#since.size}add(receipt){this.#since.set(receipt,now());this.#cancelExtending??=
after(this.#worker.leaseMs/4,()=>this.#extend())}ack(receipt){this.#done.push(receipt);this.#cancelGathering??=after(GATHER_MS,
()=>this.flush())}retry(receipt,thrown){this.#track(this.#settle("retry",{receipt,error:errorText(thrown)},[receipt]))}release(messages){
for(let first=0;first<messages.length;first+=RECEIVE_MESSAGES){const receipts=messages.slice(first,first+RECEIVE_MESSAGES).
map(({receipt})=>receipt);this.#track(this.#settle("release",{receipts},receipts))}}flush(){this.#cancelGathering?.();this.#cancelGathering=
void 0;if(!this.#isAcknowledging)this.#track(this.#acknowledge())}async settled(){this.flush();await Promise.all(this.#inFlight)}async#acknowledge(){
this.#isAcknowledging=true;while(this.#done.length>0){const receipts=this.#done.splice(0,RECEIVE_MESSAGES);await this.#settle(
"ackMany",{receipts},receipts)}this.#isAcknowledging=false}async#settle(method,params,receipts){const{stop,fail,wake}=this.#worker;
await outlasting(()=>this.#call(method,params),stop).catch(fail);for(const receipt of receipts)this.#since.delete(receipt);
if(this.size===0){this.#cancelExtending?.();this.#cancelExtending=void 0}wake()}#extend(){const{leaseMs,lose}=this.#worker;
this.#cancelExtending=after(leaseMs/4,()=>this.#extend());for(const[receipt,since]of this.#since){if(now()-since<leaseMs/
5)continue;this.#since.set(receipt,Infinity);const extended=this.#call("extend",{receipt,leaseMs}).catch(()=>true);this.#track(
extended.then(isHeld=>isHeld?this.#since.has(receipt)&&this.#since.set(receipt,now()):lose(receipt)))}}#call(method,params){
const{calls:calls2,queue:queue2}=this.#worker;return calls2.write(`queue.${method}`,{queue:queue2,...params},{isUnordered:true})}#track(work){
const tracked=work.then(()=>this.#inFlight.delete(tracked));this.#inFlight.add(tracked)}};var WORK_MS=50;var LAST_ATTEMPT=/^\d+\.x/;var needsCare=({attempt,receipt})=>attempt>1||LAST_ATTEMPT.test(receipt);var Window=class{ahead=0;#concurrency;#meanMs=0;constructor(concurrency){
this.#concurrency=concurrency}received(messages,asked){if(messages.length<asked)this.ahead=Math.min(this.ahead,messages.
length);if(messages.some(needsCare))this.ahead=0}handled(ms,wentWell){this.#meanMs+=(ms-this.#meanMs)/(this.ahead>0?16:1);
const fitting=Math.floor(WORK_MS*this.#concurrency/this.#meanMs);this.ahead=wentWell&&this.#meanMs<WORK_MS?Math.min(this.
ahead+1,fitting,RECEIVE_MESSAGES):0}};var MOST_HELD=4*RECEIVE_MESSAGES;var STALL_MS=250;function positive(value,name){if(!Number.isSafeInteger(value)||value<1)
throw invalid(`"${name}" must be a whole number above 0`);return value}async function consume(calls2,queue2,handler,options2){
if(typeof handler!=="function")throw invalid("the handler must be a function");const given=known(options2,{concurrency:"\
number",leaseMs:"number",signal:"object"});checkSignal(given.signal);const concurrency=Math.min(positive(given.concurrency??
1,"concurrency"),RECEIVE_MESSAGES);const leaseMs=positive(given.leaseMs??3e4,"leaseMs");const[stop,closing,window]=[new Stop,
calls2.lifetime?.closing,new Window(concurrency)];if(closing?.isStopped)return;const waiting2=[];const failures=[];let running=0;
let onChange;let cancelWatching;const wake=()=>onChange?.();async function until(isReady){while(!isReady())await new Promise(
resolve=>onChange=resolve)}function fail(error){if(!closing?.isStopped)failures.push(error);stop.stop()}function lose(receipt){
const at=waiting2.findIndex(message2=>message2.receipt===receipt);if(at>=0)leases.release(waiting2.splice(at,1))}const leases=new Leases(
{calls:calls2,queue:queue2,leaseMs,stop,fail,wake,lose});async function work(){running++;while(waiting2.length>0){if(closing?.
isStopped)break;const message2=waiting2.shift();const[{receipt},began]=[message2,now()];let wentWell=!needsCare(message2);
try{await handler(message2);leases.ack(receipt)}catch(error){wentWell=false;leases.retry(receipt,error)}window.handled(now()-
began,wentWell);wake()}if(--running===0)leases.flush();wake()}function watchForStall(){const last=waiting2.at(-1);if(!last||
cancelWatching)return;cancelWatching=after(STALL_MS,()=>{cancelWatching=void 0;if(!waiting2.includes(last))return watchForStall();
window.ahead=0;leases.release(waiting2.splice(0))})}function room(){if(waiting2.length>window.ahead/2)return 0;return Math.
min(concurrency+window.ahead-running-waiting2.length,RECEIVE_MESSAGES,MOST_HELD-leases.size)}async function lease(){for(let waitMs=0;;){
await until(()=>stop.isStopped||room()>0);const[limit,began]=[room(),now()];const[params,manner]=[{queue:queue2,limit,leaseMs,
waitMs},waitMs>0?{waitMs,stop}:{waitMs}];const messages=await outlasting(async()=>stop.isStopped?void 0:calls2.write("qu\
eue.receive",params,manner),stop);if(!messages)return;window.received(messages,limit);for(const{receipt}of messages)leases.
add(receipt);waiting2.push(...messages);for(let free=Math.min(concurrency-running,waiting2.length);free>0;free--)void work();
watchForStall();if(messages.length===0&&waitMs>0)await pace(began,stop);waitMs=messages.length>0?0:pollMs(calls2)}}async function windDown(){
await lease().catch(fail);await until(()=>running===0||closing?.isStopped===true);cancelWatching?.();leases.release(waiting2.
splice(0));await leases.settled()}const undo=[stop.follow(given.signal,closing),stop.on(wake),closing?.on(()=>wake())];const woundDown=windDown();
calls2.lifetime?.hold(woundDown);await woundDown;await until(()=>running===0);await leases.settled();for(const step2 of undo)
step2?.();if(failures.length>0)throw failures[0]}var checkReceipt=receipt=>text(receipt,"a receipt");var checkOptions=options2=>options(options2,["queue","body","receipt"]);
function queue(calls2,name){const read=(method,params)=>calls2.read(`queue.${method}`,{queue:name,...params});const write=(method,params)=>calls2.
write(`queue.${method}`,{queue:name,...params},waiting(params));const methods=exact({send:async(body,options2)=>write("s\
end",{body,...checkOptions(options2)}),sendMany:async messages=>write("sendMany",{messages:list(messages,"the messages",
message)}),receive:async options2=>write("receive",checkOptions(options2)),ack:async receipt=>write("ack",{receipt:checkReceipt(
receipt)}),ackMany:async receipts=>write("ackMany",{receipts:list(receipts,"the receipts",checkReceipt)}),retry:async(receipt,options2)=>write(
"retry",{receipt:checkReceipt(receipt),...checkOptions(options2)}),extend:async(receipt,leaseMs)=>write("extend",{receipt:checkReceipt(
receipt),...options({leaseMs})}),dead:async options2=>read("dead",checkOptions(options2)),requeue:async ids=>write("requ\
eue",{ids:list(ids,"the ids",id=>text(id,"an id"))}),stats:async()=>read("stats",{}),consume:async(handler,options2)=>consume(
calls2,name,handler,options2)});return Object.freeze(methods)}function byName(make,declared=[]){const anyName=new Proxy(Object.freeze(Object.create(null)),{get:(_,name)=>typeof name===
"string"?make(name):void 0});const members=declared.map(name=>[name,{value:make(name),enumerable:true}]);return Object.freeze(
Object.create(anyName,Object.fromEntries(members)))}function storageContext(send,declared,lifetime){const bridge=calls(send,
lifetime);return{storage:byName(name=>collection(bridge,name),declared?.collections),queues:byName(name=>queue(bridge,name),
declared?.queues),kv:kv(bridge,""),settings:kv(bridge,"settings:"),...exact({atomic:async steps=>bridge.write("atomic",{
steps:list(steps,"the steps",step)})})}}function pluginContext(send,loaded,log,lifetime){const plugin=Object.freeze({id:loaded.
id,version:loaded.version??"0.0.0"});return{plugin,...storageContext(send,loaded,lifetime),log}}var Lanes=class{#last=new Map;#lone;run(claims,work){const turn={claims,groups:[],behind:0,wake:void 0};if(this.#lone){this.#enter(
this.#lone);this.#lone=void 0}if(this.#last.size===0)this.#lone=turn;else this.#enter(turn);if(turn.behind>0)return this.
wait(turn).then(()=>this.#during(turn,work));this.begin(turn);return this.#during(turn,work)}wait(turn){return new Promise(
resolve=>turn.wake=resolve)}begin(turn){turn.wake?.()}end(turn){if(this.#lone===turn)this.#lone=void 0;for(const group of turn.
groups){if(--group.unfinished>0)continue;if(group.next)this.#advance(group.next);else this.#last.delete(group.lane)}}#during(turn,work){
let pending=false;try{const result=work();pending=typeof result?.then==="function";if(pending){const end=()=>this.end(turn);
result.then(end,end)}return result}finally{if(!pending)this.end(turn)}}#enter(turn){turn.claims((lane,mode)=>{let group=this.#last.
get(lane);if(group?.newest===turn)return;if(group?.mode!==mode||mode==="alone"){const ahead=group;group={lane,mode,newest:turn,
unfinished:0,waiting:ahead&&[],next:void 0};if(ahead)ahead.next=group;this.#last.set(lane,group)}group.newest=turn;group.
unfinished++;turn.groups.push(group);if(group.waiting){group.waiting.push(turn);turn.behind++}})}#advance(group){const{waiting:waiting2=[]}=group;
group.waiting=void 0;for(const turn of waiting2){if(--turn.behind===0)this.begin(turn)}}};function abortGlobals({setTimeout:setTimeout2}){let abort;class AbortSignal{aborted=false;reason;onabort=null;#listeners=new Set;static{
abort=(signal,reason=new DOMException("This operation was aborted","AbortError"))=>{if(signal.aborted)return;Object.assign(
signal,{aborted:true,reason});for(const listener of[signal.onabort,...signal.#listeners]){try{listener?.call(signal,{type:"\
abort",target:signal})}catch(error){void Promise.reject(error)}}}}static abort(reason){const signal=new AbortSignal;abort(
signal,reason);return signal}static timeout(ms){const signal=new AbortSignal;setTimeout2(()=>abort(signal,new DOMException(
"The operation was aborted due to timeout","TimeoutError")),ms);return signal}addEventListener(type,listener){if(type===
"abort")this.#listeners.add(listener)}removeEventListener(type,listener){if(type==="abort")this.#listeners.delete(listener)}throwIfAborted(){
if(this.aborted)throw this.reason}}class AbortController{signal=new AbortSignal;abort(reason){abort(this.signal,reason)}}
return{AbortController,AbortSignal}}var ERRORS=[EvalError,RangeError,ReferenceError,SyntaxError,TypeError,URIError];var WRAPPERS=[Boolean,Number,String,BigInt];
var OPAQUE=/^\[object (Promise|Weak\w+|FinalizationRegistry|Symbol|\w*Generator|[\w ]*Iterator[\w ]*)]$/;function refuse(what){
throw new DOMException(`${what} cannot be cloned`,"DataCloneError")}function define(owner,name,value,enumerable){Object.
defineProperty(owner,name,{value,enumerable,writable:true,configurable:true})}function buffer(source){if(source.detached)
refuse("a detached ArrayBuffer");const made=new ArrayBuffer(source.byteLength,source.resizable?{maxByteLength:source.maxByteLength}:
{});new Uint8Array(made).set(new Uint8Array(source));return made}function leaf(source,copy){if(source instanceof Date)return new Date(
source.getTime());if(source instanceof RegExp)return new RegExp(source.source,source.flags);if(source instanceof DOMException)
return new DOMException(source.message,source.name);if(source instanceof ArrayBuffer)return buffer(source);if(source instanceof
DataView)return new DataView(copy(source.buffer),source.byteOffset,source.byteLength);if(ArrayBuffer.isView(source)){const{
[Symbol.toStringTag]:kind,byteOffset,length}=source;return new(Reflect.get(globalThis,kind))(copy(source.buffer),byteOffset,
length)}return WRAPPERS.some(wrapper=>source instanceof wrapper)?Object(source.valueOf()):void 0}function empty(source){
if(source instanceof Map)return new Map;if(source instanceof Set)return new Set;if(source instanceof Error)return new(ERRORS.
find(({name})=>name===source.name)??Error);if(Array.isArray(source))return Object.assign([],{length:source.length});const kind=Object.
prototype.toString.call(source);return OPAQUE.test(kind)?refuse(kind):{}}function fill(made,source,copy){if(made instanceof
Map){for(const[key2,value]of source)made.set(copy(key2),copy(value))}else if(made instanceof Set){for(const value of source)
made.add(copy(value))}else{const isError=made instanceof Error;const names=isError?["message","stack","cause"].filter(name=>name in
source):Object.keys(source);for(const name of names)define(made,name,copy(Reflect.get(source,name)),!isError)}}function structuredClone(root,options2){
const transferred=[...options2?.transfer??[]];for(const[at,item]of transferred.entries()){if(!(item instanceof ArrayBuffer)||
item.detached||transferred.indexOf(item)!==at){throw new DOMException("only an attached ArrayBuffer can be transferred, \
and only once","DataCloneError")}}const copies=new Map;function copy(value){if(typeof value==="function"||typeof value===
"symbol")refuse(`a ${typeof value}`);if(typeof value!=="object"||value===null)return value;if(copies.has(value))return copies.
get(value);const whole=leaf(value,copy);const made=whole??empty(value);copies.set(value,made);if(!whole)fill(made,value,
copy);return made}const clone=copy(root);for(const item of transferred)item.transfer(0);return clone}function bytesOf(input){if(ArrayBuffer.isView(input))return new Uint8Array(input.buffer,input.byteOffset,input.byteLength);
if(input instanceof ArrayBuffer)return new Uint8Array(input);throw new TypeError("the bytes must be an ArrayBuffer or a \
view of one")}var HASHES=new Map([["SHA-1",64],["SHA-256",64],["SHA-384",128],["SHA-512",128]]);var USAGES=["sign","verify"];var MOST_RANDOM_BYTES=65536;
function supported(algorithm,names){const given=typeof algorithm==="string"?algorithm:algorithm.name;if(given===void 0)throw new TypeError(
"an algorithm needs a name");const[known2,name]=[[...names],`${given}`.toUpperCase()];if(known2.includes(name))return name;
throw new DOMException(`the sandbox has ${known2.join(", ")} for this, and not ${given}`,"NotSupportedError")}function raw(format){
if(format!=="raw")throw new DOMException(`the sandbox has raw keys only, not ${format}`,"NotSupportedError")}function hashOf(algorithm){
supported(algorithm,["HMAC"]);return supported(algorithm.hash,HASHES.keys())}function cryptoGlobals(native){const secrets=new WeakMap;
class CryptoKey{type="secret";algorithm;extractable;usages;constructor(secret,hash,extractable,usages){this.usages=[...new Set(
usages)];if(this.usages.length===0||!this.usages.every(usage=>USAGES.includes(usage))){throw new DOMException('an HMAC k\
ey is for "sign", "verify" or both',"SyntaxError")}this.algorithm={name:"HMAC",hash:{name:hash},length:secret.length*8};
this.extractable=Boolean(extractable);secrets.set(this,secret)}}function secretOf(key2,use,allowed){const secret=secrets.
get(key2);if(!secret)throw new TypeError("the key must be a CryptoKey");if(!allowed(key2))throw new DOMException(`this k\
ey was not made to ${use}`,"InvalidAccessError");return secret}function mac(usage,algorithm,key2,data){supported(algorithm,
["HMAC"]);const secret=secretOf(key2,usage,({usages})=>usages.includes(usage));return native.hash(key2.algorithm.hash.name,
bytesOf(data),secret)}const subtle={digest:async(algorithm,data)=>native.hash(supported(algorithm,HASHES.keys()),bytesOf(
data),null).buffer,async importKey(format,data,algorithm,extractable,usages){raw(format);const[hash,secret]=[hashOf(algorithm),
bytesOf(data).slice()];if(secret.length===0)throw new DOMException("the key is empty","DataError");if((algorithm.length??
secret.length*8)!==secret.length*8){throw new DOMException(`the key has ${secret.length*8} bits, not ${algorithm.length}`,
"DataError")}return new CryptoKey(secret,hash,extractable,usages)},async generateKey(algorithm,extractable,usages){const hash=hashOf(
algorithm);const length=(algorithm.length??HASHES.get(hash)*8)/8;if(!Number.isInteger(length)||length<1||length>MOST_RANDOM_BYTES){
throw new DOMException(`a key's length is the bits of 1 to ${MOST_RANDOM_BYTES} whole bytes`,"OperationError")}return new CryptoKey(
native.random(length),hash,extractable,usages)},async exportKey(format,key2){raw(format);return secretOf(key2,"be export\
ed",({extractable})=>extractable).slice().buffer},sign:async(algorithm,key2,data)=>mac("sign",algorithm,key2,data).buffer,
async verify(algorithm,key2,signature,data){const[given,right]=[bytesOf(signature),mac("verify",algorithm,key2,data)];return right.
reduce((differs,byte,at)=>differs|byte^given[at],right.length^given.length)===0}};function getRandomValues(array){if(!ArrayBuffer.
isView(array)||!/(Int|Uint)\d/.test(Object.prototype.toString.call(array))){throw new DOMException("random values go int\
o a typed array of integers","TypeMismatchError")}if(array.byteLength>MOST_RANDOM_BYTES){throw new DOMException(`one cal\
l gives at most ${MOST_RANDOM_BYTES} random bytes`,"QuotaExceededError")}bytesOf(array).set(native.random(array.byteLength));
return array}return{crypto:{randomUUID:()=>native.uuid(),getRandomValues,subtle}}}function validating(handler,schema){return(event,ctx)=>{const route=event;const parsed=schema?.safeParse?.(route.input);
if(!parsed)return handler(route,ctx);if(!parsed.success)throw invalid(`the route refuses this input: ${parsed.error?.message}`);
return handler({...route,input:parsed.data},ctx)}}function withContext(handler){return(route,ctx)=>handler({...ctx,...route},
ctx)}function handlers(plugin,group){if(typeof plugin!=="object"||plugin===null){throw new TypeError("its default export\
 must be an object with hooks or routes")}const entries=Object.entries(Reflect.get(plugin,group)??{});const found=new Map;
for(const[name,entry]of entries){if(typeof entry==="function"){found.set(name,entry)}else if(typeof entry?.handler==="fu\
nction"){found.set(name,validating(entry.handler.bind(entry),group==="routes"?entry.input:void 0))}else if(entry!==void 0){
throw new TypeError(`${JSON.stringify(name)} in its ${group} must be a function or { handler }`)}}if(group==="routes"&&typeof Reflect.
get(plugin,"id")==="string"){found.forEach((handler,name)=>found.set(name,withContext(handler)))}return found}function wellFormed2(value){return`${value}`.toWellFormed()}var LINE_UNITS=8192;function show(value){try{if(typeof value!=="object"||value===null||value instanceof Error)return String(
value);return JSON.stringify(value,(_,member)=>member instanceof Error?String(member):member)??""}catch{return"[cannot b\
e shown]"}}function logs(native){const at=level=>(...values)=>native.log(level,wellFormed2(values.map(show).join(" ").slice(
0,LINE_UNITS)));const log=Object.freeze({debug:at("debug"),info:at("info"),warn:at("warn"),error:at("error")});return{log,
console:{...log,log:log.info,trace:log.debug}}}function frozen(value){if(typeof value==="object"&&value!==null)Object.values(value).forEach(frozen);return Object.freeze(
value)}function hostFunction(call,number){return async(...args)=>{const reply=JSON.parse(await call(encode(args),number));
if(reply.Err!==void 0)throw new Error(reply.Err);return reply.Ok}}function hostMembers(members,call){const root={};for(const member of members){
let owner=root;for(const name of member.path.slice(0,-1)){if(!Object.hasOwn(owner,name))owner[name]={};owner=owner[name]}
owner[member.path.at(-1)]="function"in member?hostFunction(call,member.function):member.value}return frozen(root)}function textGlobals(native){class TextEncoder{encoding="utf-8";encode(text2=""){return native.encodeText(wellFormed2(text2))}encodeInto(text2,target){
const bytes=this.encode(text2).subarray(0,target.length);const[fitted,cut]=native.decodeText(bytes,false,true);const written=bytes.
length-cut;target.set(bytes.subarray(0,written));return{read:fitted.length,written}}}class TextDecoder{encoding="utf-8";fatal;ignoreBOM;#held=new Uint8Array;#started=false;constructor(label="\
utf-8",{fatal=false,ignoreBOM=false}={}){if(!/^\s*utf-?8\s*$/i.test(label))throw new RangeError(`the sandbox decodes UTF\
-8 only, not ${label}`);this.fatal=Boolean(fatal);this.ignoreBOM=Boolean(ignoreBOM)}decode(input=new Uint8Array,{stream=false}={}){
const chunk=bytesOf(input);const bytes=new Uint8Array(this.#held.length+chunk.length);bytes.set(this.#held);bytes.set(chunk,
this.#held.length);const decoded=native.decodeText(bytes,this.fatal,Boolean(stream));const[text2,held]=decoded??["",0];const dropsMark=!this.#started&&
!this.ignoreBOM&&text2.startsWith("\uFEFF");this.#held=bytes.slice(bytes.length-held);this.#started=stream&&(this.#started||
text2!=="");if(!decoded)throw new TypeError("the bytes are not valid UTF-8");return dropsMark?text2.slice(1):text2}}return{
TextEncoder,TextDecoder}}function timers(native){const waiting2=new Map;let lastId=0;const add=repeats=>(callback,delay=0,...args)=>{if(typeof callback!==
"function")throw new TypeError("a timer needs a function");const[id,wait]=[++lastId,Math.max(delay|0,repeats?1:0)];waiting2.
set(id,{id,due:native.now()+wait,every:repeats?wait:void 0,run:()=>callback(...args)});return id};const remove=id=>void waiting2.
delete(id);return{globals:{setTimeout:add(false),setInterval:add(true),clearTimeout:remove,clearInterval:remove},clear:()=>waiting2.
clear(),tick(){let first;for(const timer of waiting2.values())if(!first||timer.due<first.due)first=timer;if(!first)return void 0;
const now2=native.now();if(first.due>now2)return first.due-now2;if(first.every===void 0)remove(first.id);else first.due=
now2+first.every;first.run();return 0}}}var PARTS=["protocol","username","password","host","hostname","port","pathname","search","hash"];function urlGlobals(native){
let link;const parse=query=>native.parseQuery(query.replace(/^\?/,""));class URLSearchParams{#pairs;#changed;static{link=
(params,changed)=>{params.#changed=changed;return query=>void(params.#pairs=parse(query))}}constructor(init=""){if(typeof init!==
"object"||init===null){this.#pairs=parse(wellFormed2(init));return}const pairs=Symbol.iterator in init?init:Object.entries(
init);this.#pairs=Array.from(pairs,given=>{const pair=Array.from(given,wellFormed2);if(pair.length!==2)throw new TypeError(
"each pair must hold a name and a value");return pair})}#replace(pairs){this.#pairs=pairs;this.#changed?.(this.toString())}get size(){
return this.#pairs.length}get(name){return this.getAll(name)[0]??null}getAll(name){return this.#pairs.filter(matching(name)).
map(([,value])=>value)}has(name,value){return this.#pairs.some(matching(name,value))}append(name,value){this.#pairs.push(
[wellFormed2(name),wellFormed2(value)]);this.#replace(this.#pairs)}set(name,value){const matches=matching(name);const first=this.#pairs.
findIndex(matches);const others=this.#pairs.filter(pair=>!matches(pair));this.#replace(others.toSpliced(first<0?others.length:
first,0,[wellFormed2(name),wellFormed2(value)]))}delete(name,value){const matches=matching(name,value);this.#replace(this.#pairs.
filter(pair=>!matches(pair)))}sort(){this.#replace(this.#pairs.toSorted(([a],[b])=>Number(a>b)-Number(a<b)))}forEach(visit,self){
for(const[name,value]of this)visit.call(self,value,name,this)}*entries(){for(const[name,value]of this.#pairs)yield[name,
value]}*keys(){for(const[name]of this.#pairs)yield name}*values(){for(const[,value]of this.#pairs)yield value}[Symbol.iterator](){
return this.entries()}get[Symbol.toStringTag](){return"URLSearchParams"}toString(){return this.#pairs.map(pair=>pair.map(
part=>native.encodeQueryPart(part)).join("=")).join("&")}}class URL{#href="";#params=new URLSearchParams;#replaceParams=link(
this.#params,query=>{this.#href=native.setUrlPart(this.#href,"search",query)});static{for(const part of PARTS){Object.defineProperty(
this.prototype,part,{get(){return native.getUrlPart(this.#href,part)},set(value){this.href=native.setUrlPart(this.#href,
part,wellFormed2(value))}})}}static canParse(url,base){return resolve(url,base)!==void 0}static parse(url,base){return URL.
canParse(url,base)?new URL(url,base):null}constructor(url,base){this.href=resolve(url,base)??""}get href(){return this.#href}set href(url){
const href=resolve(url);if(href===void 0)throw new TypeError("Invalid URL");this.#href=href;this.#replaceParams(native.getUrlPart(
href,"search"))}get origin(){return native.getUrlPart(this.#href,"origin")}get searchParams(){return this.#params}toString(){
return this.#href}toJSON(){return this.#href}}function resolve(url,base){return native.parseUrl(wellFormed2(url),base===
void 0?null:wellFormed2(base))}return{URL,URLSearchParams}}function matching(name,value){const wanted=wellFormed2(name);
return pair=>pair[0]===wanted&&(value===void 0||pair[1]===wellFormed2(value))}function describe2(thrown){const error=Object(thrown);const text2=name=>typeof error[name]==="string"?wellFormed2(error[name].
slice(0,4096)):void 0;return JSON.stringify({message:text2("message")??wellFormed2(show(thrown).slice(0,4096)),name:text2(
"name"),code:text2("code"),retryable:error["retryable"]===true,sqlState:text2("sqlState"),stack:text2("stack")})}function start(native,setup){
const{plugin,members}=JSON.parse(setup);const awaited=new Map;let lastId=0;const call=(message2,hostFunction2)=>new Promise(
resolve=>{native.call(++lastId,message2,hostFunction2);awaited.set(lastId,resolve)});const lifetime=new Lifetime;function callBridge(message2,stop){
const[reply,id]=[call(message2,null),lastId];return stop?reply.finally(stop.on(()=>native.endWait(id))):reply}const lanes=new Lanes;
const send=(message2,_,manner)=>{const stop=manner.waitMs?manner.stop??lifetime.closing:void 0;const work=()=>callBridge(
message2,stop).then(JSON.parse);return inTurn(turn=>lanes.run(join=>join("storage","alone"),turn),manner,work,lifetime)};
const[{log,console},clock]=[logs(native),timers(native)];const globals=[clock.globals,urlGlobals(native),textGlobals(native),
cryptoGlobals(native),abortGlobals(clock.globals)];Object.assign(globalThis,{console,structuredClone},...globals);const ctx=Object.
freeze({...pluginContext(send,plugin,log,lifetime),...hostMembers(members,call)});let found;return{adopt(exported){found=
{hooks:handlers(exported,"hooks"),routes:handlers(exported,"routes")};return JSON.stringify({hooks:[...found.hooks.keys()],
routes:[...found.routes.keys()]})},async invoke(group,name,event){return JSON.stringify(await found[group].get(name)(JSON.
parse(event),ctx))??"null"},expect:promise=>void promise.then(lifetime.closing.stop,lifetime.closing.stop),answer(id,reply){
awaited.get(id)?.(reply);awaited.delete(id)},tick:clock.tick,finish(){clock.clear();lifetime.closing=new Stop},describe:describe2}}export{start};
