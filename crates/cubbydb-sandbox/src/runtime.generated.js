// @generated from js/src/sandbox by `npm run build:sandbox`. Do not edit.
var StorageError=class extends Error{name="StorageError";constructor(message,details,options2){super(message,options2);Object.
assign(this,details)}};var StorageQueryError=class extends StorageError{name="StorageQueryError"};var InvalidCursorError=class extends StorageError{name="\
InvalidCursorError"};var StorageAccessError=class extends StorageError{name="StorageAccessError"};var StorageUniqueError=class extends StorageError{name="\
StorageUniqueError"};var StorageQuotaError=class extends StorageError{name="StorageQuotaError"};var StorageSerializationError=class extends StorageError{name="\
StorageSerializationError"};var CLASSES={InvalidCursorError,StorageAccessError,StorageQueryError,StorageQuotaError,StorageSerializationError,StorageUniqueError};
function fromWire({message,data:{name,...details}}){if(name==="TypeError")return Object.assign(new TypeError(message),details);
return new(CLASSES[name]??StorageError)(message,details)}function invalid(message){return fromWire({message,data:{name:"\
TypeError",code:"STORAGE_INVALID_ARGUMENT",retryable:false}})}function overLimit(message){return fromWire({message,data:{
name:"TypeError",code:"STORAGE_LIMIT_EXCEEDED",retryable:false}})}function kindOf(value){return Object.prototype.toString.call(value).slice(8,-1)}function describe(value){if(value===null||
value===void 0||typeof value==="number")return String(value);if(typeof value!=="object")return`a ${typeof value}`;return`\
an instance of ${value.constructor?.name??kindOf(value)}`}function quoted(text2){return JSON.stringify(text2.length>100?
`${text2.slice(0,100)}\u2026`:text2)}function survives(value){switch(typeof value){case"number":return Number.isFinite(value);case"\
object":return value===null||Array.isArray(value)||kindOf(value)==="Object";default:return typeof value==="string"||typeof value===
"boolean"||value===void 0}}function checkMember(key2,value){const isInvalidDate=value===null&&this[key2]instanceof Date;
if(survives(value)&&!isInvalidDate)return value;const what=isInvalidDate?"an invalid date":describe(value);throw invalid(
`${key2?quoted(key2):"the value"} is ${what}, which JSON cannot hold`)}function isPlain(value,depth){if(typeof value!=="\
object"||value===null)return survives(value);if(depth>32||"toJSON"in value)return false;if(Array.isArray(value))return value.
every(element=>isPlain(element,depth+1));if(Object.getPrototypeOf(value)!==Object.prototype)return false;for(const key2 in value){
if(!isPlain(value[key2],depth+1))return false}return true}function encode(value){if(value===void 0)throw invalid("the va\
lue is undefined, which JSON cannot hold");try{return isPlain(value,0)?JSON.stringify(value):JSON.stringify(value,checkMember)}catch(cause){
if(cause instanceof TypeError&&"code"in cause)throw cause;if(cause instanceof RangeError)throw overLimit(`the value is t\
oo deep or too large: ${cause.message}`);throw invalid(`the value cannot be written as JSON: ${cause instanceof Error?cause.
message:cause}`)}}var BOUNDS=["gt","gte","lt","lte"];var FIELD_LISTS=["unset","groupBy","sum","avg","min","max"];function isPlain2(value){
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
value,what,member=>member)],["delta",(value,what)=>plain(value,what,delta)],["create",value=>value],...FIELD_LISTS.map(name=>[
name,fields])]);var POSITIONAL=["collection","id","key","prefix","expectedRevision","data","value"];function option(value,name){
return value===void 0?void 0:(OPTIONS.get(name)??scalar)(value,quoted(name))}function options(value={},positional=POSITIONAL){
return plain(value,"the options",(member,name)=>{if(positional.includes(name))throw invalid(`unknown option ${quoted(name)}`);
return option(member,name)})}function parameter(value,name){return name==="data"||name==="value"?value:option(value,name)}
function step(value){return plain(value,"a step",(member,name)=>name==="params"?plain(member,"a step's params",parameter):
scalar(member,`${quoted(name)} of a step`))}function nothingMore(rest,call){if(rest.some(value=>value!==void 0))throw invalid(`${call} takes no such argument`)}function text(value,what){
if(typeof value!=="string")throw invalid(`${what} must be a string, not ${describe(value)}`);return value}function key(value){
if(value==="")throw invalid("a key must not be empty");return text(value,"a key")}function prefix(value=""){return text(
value,"a prefix")}function list(value,what,check){if(!Array.isArray(value))throw invalid(`${what} must be an array, not ${describe(
value)}`);return Array.from(value,item=>check(item))}function revision(value){if(value===void 0){throw invalid("the expected revision is missing; pass one, or null to create\
 only if absent")}return value===null?null:text(value,"the expected revision")}function asks(value){return isPlain2(value)&&Object.values(value).some(member=>member!==void 0)}function isNothing(value){
return value===void 0||value===null||isPlain2(value)&&!asks(value)}function fromLoop(args){const[item,place,whole]=args;
if(args.length===2)return Number.isInteger(place)&&place>=0;if(args.length!==3||typeof whole!=="object"||whole===null)return false;
if(Symbol.iterator in whole&&"has"in whole)return true;return(typeof place==="number"||typeof place==="string")&&Object.
is(Reflect.get(whole,place),item)}function refusal(name,count,args){if(args.slice(count).every(isNothing)||fromLoop(args))
return void 0;const most=count===1?"one":count||"none";return invalid(`${name} takes no such argument: it has ${most}, a\
nd was given ${args.length}`)}function refuseExtra(name,count,args){const error=refusal(name,count,args);if(error)throw error}
function exact(methods){const guarded=Object.entries(methods).map(([name,method])=>{const count=method.length;const guard=(...args)=>{
const error=args.length>count&&refusal(name,count,args);return error?Promise.reject(error):method(...args)};return[name,
guard]});return Object.fromEntries(guarded)}var MESSAGE_BYTES=32*1024*1024;function calls(send){async function call(method,params,writes){const message=`{"jsonrpc":\
"2.0","id":1,"method":"${method}","params":${encode(params)}}`;if(message.length>MESSAGE_BYTES){throw overLimit(`over th\
e limit of ${MESSAGE_BYTES} bytes in a message (32 MiB)`)}const reply=await send(message,writes,{method,params});if(reply.
error)throw fromWire(reply.error);return reply.result}return{read:(method,params)=>call(method,params,false),write:(method,params)=>call(
method,params,true)}}var PAGE_ITEMS=100;var checkId=id=>text(id,"an id");var checkIds=ids=>list(ids,"the ids",checkId);function checkItem(given){
const item=Object(given);const id=checkId(item.id);return typeof item.toJSON==="function"?{id,toJSON:()=>item.toJSON?.()}:
{...item}}function collection(calls2,name){const read=(method,params)=>calls2.read(`storage.${method}`,{collection:name,
...params});const write=(method,params)=>calls2.write(`storage.${method}`,{collection:name,...params});const methods=exact(
{get:async id=>read("get",{id:checkId(id)}),exists:async id=>read("exists",{id:checkId(id)}),getVersioned:async id=>read(
"getVersioned",{id:checkId(id)}),describe:async id=>read("describe",{id:checkId(id)}),expire:async(id,ttlMs)=>write("exp\
ire",{id:checkId(id),...options({ttlMs})}),put:async(id,data,options2)=>void await write("put",{id:checkId(id),data,...options(
options2)}),delete:async id=>write("delete",{id:checkId(id)}),compareAndSet:async(id,revision2,data,options2)=>write("co\
mpareAndSet",{id:checkId(id),expectedRevision:revision(revision2),data,...options(options2)}),compareAndDelete:async(id,revision2)=>write(
"compareAndDelete",{id:checkId(id),expectedRevision:revision(revision2)}),updateIf:async(id,args)=>write("updateIf",{id:checkId(
id),...options(args)}),upsert:async(id,args)=>write("upsert",{id:checkId(id),...options(args)}),updateWhere:async args=>write(
"updateWhere",options(args)),deleteWhere:async where=>write("deleteWhere",options({where})),aggregate:async options2=>read(
"aggregate",options(options2)),deleteMany:async ids=>write("deleteMany",{ids:checkIds(ids)}),query:async options2=>read(
"query",options(options2)),explain:async options2=>read("explain",options(options2)),count:async where=>read("count",options(
{where})),search:async(text2,options2)=>read("search",{text:text(text2,"the text of a search"),...options(options2,["col\
lection","text"])}),async getMany(ids){const found=await read("getMany",{ids:checkIds(ids)});return new Map(found.map(({
id,data})=>[id,data]))}});async function*pages(checked){const params=checked();params["limit"]??=PAGE_ITEMS;do{const page=await read(
"query",params);yield*page.items;params["cursor"]=page.cursor}while(params["cursor"])}return Object.freeze({...methods,async putMany(items,...rest){
nothingMore(rest,"putMany, whose items each have their own ttlMs,");await write("putMany",{items:list(items,"the items",
checkItem)})},iterate(...args){try{refuseExtra("iterate",1,args);const params=options(args[0]);return pages(()=>params)}catch(error){
return pages(()=>{throw error})}}})}function kv({read,write},base){const full=key2=>base+key(key2);const methods=exact({get:async key2=>read("kv.get",{key:full(
key2)}),getVersioned:async key2=>read("kv.getVersioned",{key:full(key2)}),describe:async key2=>read("kv.describe",{key:full(
key2)}),expire:async(key2,ttlMs)=>write("kv.expire",{key:full(key2),...options({ttlMs})}),set:async(key2,value,options2)=>void await write(
"kv.set",{key:full(key2),value,...options(options2)}),delete:async key2=>write("kv.delete",{key:full(key2)}),compareAndSet:async(key2,revision2,value,options2)=>write(
"kv.compareAndSet",{key:full(key2),expectedRevision:revision(revision2),value,...options(options2)}),compareAndDelete:async(key2,revision2)=>write(
"kv.compareAndDelete",{key:full(key2),expectedRevision:revision(revision2)}),async list(prefix2,options2){const params=options(
options2);params["prefix"]=base+prefix(prefix2);if(typeof params["after"]==="string")params["after"]=base+params["after"];
const entries=await read("kv.list",params);return entries.map(({key:key2,value})=>({key:key2.slice(base.length),value}))}});
return Object.freeze(methods)}function storage(bridge,declared){const anyName=new Proxy(Object.freeze(Object.create(null)),{get:(_,name)=>typeof name===
"string"?collection(bridge,name):void 0});const members=declared.map(name=>[name,{value:collection(bridge,name),enumerable:true}]);
return Object.freeze(Object.create(anyName,Object.fromEntries(members)))}function storageContext(send,declared=[]){const bridge=calls(
send);return{storage:storage(bridge,declared),kv:kv(bridge,""),settings:kv(bridge,"settings:"),...exact({atomic:async steps=>bridge.
write("atomic",{steps:list(steps,"the steps",step)})})}}function pluginContext(send,{id,version,collections},log){const plugin=Object.
freeze({id,version:version??"0.0.0"});return{plugin,...storageContext(send,collections),log}}var Lanes=class{#last=new Map;#lone;run(claims,work){const turn={claims,groups:[],behind:0,wake:void 0};if(this.#lone){this.#enter(
this.#lone);this.#lone=void 0}if(this.#last.size===0)this.#lone=turn;else this.#enter(turn);if(turn.behind>0)return this.
wait(turn).then(()=>this.#during(turn,work));this.begin(turn);return this.#during(turn,work)}wait(turn){return new Promise(
resolve=>turn.wake=resolve)}begin(turn){turn.wake?.()}end(turn){if(this.#lone===turn)this.#lone=void 0;for(const group of turn.
groups){if(--group.unfinished>0)continue;if(group.next)this.#advance(group.next);else this.#last.delete(group.lane)}}#during(turn,work){
let pending=false;try{const result=work();pending=typeof result?.then==="function";if(pending){const end=()=>this.end(turn);
result.then(end,end)}return result}finally{if(!pending)this.end(turn)}}#enter(turn){turn.claims((lane,mode)=>{let group=this.#last.
get(lane);if(group?.newest===turn)return;if(group?.mode!==mode||mode==="alone"){const ahead=group;group={lane,mode,newest:turn,
unfinished:0,waiting:ahead&&[],next:void 0};if(ahead)ahead.next=group;this.#last.set(lane,group)}group.newest=turn;group.
unfinished++;turn.groups.push(group);if(group.waiting){group.waiting.push(turn);turn.behind++}})}#advance(group){const{waiting=[]}=group;
group.waiting=void 0;for(const turn of waiting){if(--turn.behind===0)this.begin(turn)}}};var ERRORS=[EvalError,RangeError,ReferenceError,SyntaxError,TypeError,URIError];var WRAPPERS=[Boolean,Number,String,BigInt];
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
"an algorithm needs a name");const[known,name]=[[...names],`${given}`.toUpperCase()];if(known.includes(name))return name;
throw new DOMException(`the sandbox has ${known.join(", ")} for this, and not ${given}`,"NotSupportedError")}function raw(format){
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
get(plugin,"id")==="string"){found.forEach((handler,name)=>found.set(name,withContext(handler)))}return found}function wellFormed(value){return`${value}`.toWellFormed()}var LINE_UNITS=8192;function show(value){try{if(typeof value!=="object"||value===null||value instanceof Error)return String(
value);return JSON.stringify(value,(_,member)=>member instanceof Error?String(member):member)??""}catch{return"[cannot b\
e shown]"}}function logs(native){const at=level=>(...values)=>native.log(level,wellFormed(values.map(show).join(" ").slice(
0,LINE_UNITS)));const log=Object.freeze({debug:at("debug"),info:at("info"),warn:at("warn"),error:at("error")});return{log,
console:{...log,log:log.info,trace:log.debug}}}function frozen(value){if(typeof value==="object"&&value!==null)Object.values(value).forEach(frozen);return Object.freeze(
value)}function hostFunction(call,number){return async(...args)=>{const reply=JSON.parse(await call(encode(args),number));
if(reply.Err!==void 0)throw new Error(reply.Err);return reply.Ok}}function hostMembers(members,call){const root={};for(const member of members){
let owner=root;for(const name of member.path.slice(0,-1)){if(!Object.hasOwn(owner,name))owner[name]={};owner=owner[name]}
owner[member.path.at(-1)]="function"in member?hostFunction(call,member.function):member.value}return frozen(root)}function textGlobals(native){class TextEncoder{encoding="utf-8";encode(text2=""){return native.encodeText(wellFormed(text2))}encodeInto(text2,target){
const bytes=this.encode(text2).subarray(0,target.length);const[fitted,cut]=native.decodeText(bytes,false,true);const written=bytes.
length-cut;target.set(bytes.subarray(0,written));return{read:fitted.length,written}}}class TextDecoder{encoding="utf-8";fatal;ignoreBOM;#held=new Uint8Array;#started=false;constructor(label="\
utf-8",{fatal=false,ignoreBOM=false}={}){if(!/^\s*utf-?8\s*$/i.test(label))throw new RangeError(`the sandbox decodes UTF\
-8 only, not ${label}`);this.fatal=Boolean(fatal);this.ignoreBOM=Boolean(ignoreBOM)}decode(input=new Uint8Array,{stream=false}={}){
const chunk=bytesOf(input);const bytes=new Uint8Array(this.#held.length+chunk.length);bytes.set(this.#held);bytes.set(chunk,
this.#held.length);const decoded=native.decodeText(bytes,this.fatal,Boolean(stream));const[text2,held]=decoded??["",0];const dropsMark=!this.#started&&
!this.ignoreBOM&&text2.startsWith("\uFEFF");this.#held=bytes.slice(bytes.length-held);this.#started=stream&&(this.#started||
text2!=="");if(!decoded)throw new TypeError("the bytes are not valid UTF-8");return dropsMark?text2.slice(1):text2}}return{
TextEncoder,TextDecoder}}function timers(native){const waiting=new Map;let lastId=0;const add=repeats=>(callback,delay=0,...args)=>{if(typeof callback!==
"function")throw new TypeError("a timer needs a function");const[id,wait]=[++lastId,Math.max(delay|0,repeats?1:0)];waiting.
set(id,{id,due:native.now()+wait,every:repeats?wait:void 0,run:()=>callback(...args)});return id};const remove=id=>void waiting.
delete(id);return{globals:{setTimeout:add(false),setInterval:add(true),clearTimeout:remove,clearInterval:remove},clear:()=>waiting.
clear(),tick(){let first;for(const timer of waiting.values())if(!first||timer.due<first.due)first=timer;if(!first)return void 0;
const now=native.now();if(first.due>now)return first.due-now;if(first.every===void 0)remove(first.id);else first.due=now+
first.every;first.run();return 0}}}var PARTS=["protocol","username","password","host","hostname","port","pathname","search","hash"];function urlGlobals(native){
let link;const parse=query=>native.parseQuery(query.replace(/^\?/,""));class URLSearchParams{#pairs;#changed;static{link=
(params,changed)=>{params.#changed=changed;return query=>void(params.#pairs=parse(query))}}constructor(init=""){if(typeof init!==
"object"||init===null){this.#pairs=parse(wellFormed(init));return}const pairs=Symbol.iterator in init?init:Object.entries(
init);this.#pairs=Array.from(pairs,given=>{const pair=Array.from(given,wellFormed);if(pair.length!==2)throw new TypeError(
"each pair must hold a name and a value");return pair})}#replace(pairs){this.#pairs=pairs;this.#changed?.(this.toString())}get size(){
return this.#pairs.length}get(name){return this.getAll(name)[0]??null}getAll(name){return this.#pairs.filter(matching(name)).
map(([,value])=>value)}has(name,value){return this.#pairs.some(matching(name,value))}append(name,value){this.#pairs.push(
[wellFormed(name),wellFormed(value)]);this.#replace(this.#pairs)}set(name,value){const matches=matching(name);const first=this.#pairs.
findIndex(matches);const others=this.#pairs.filter(pair=>!matches(pair));this.#replace(others.toSpliced(first<0?others.length:
first,0,[wellFormed(name),wellFormed(value)]))}delete(name,value){const matches=matching(name,value);this.#replace(this.#pairs.
filter(pair=>!matches(pair)))}sort(){this.#replace(this.#pairs.toSorted(([a],[b])=>Number(a>b)-Number(a<b)))}forEach(visit,self){
for(const[name,value]of this)visit.call(self,value,name,this)}*entries(){for(const[name,value]of this.#pairs)yield[name,
value]}*keys(){for(const[name]of this.#pairs)yield name}*values(){for(const[,value]of this.#pairs)yield value}[Symbol.iterator](){
return this.entries()}get[Symbol.toStringTag](){return"URLSearchParams"}toString(){return this.#pairs.map(pair=>pair.map(
part=>native.encodeQueryPart(part)).join("=")).join("&")}}class URL{#href="";#params=new URLSearchParams;#replaceParams=link(
this.#params,query=>{this.#href=native.setUrlPart(this.#href,"search",query)});static{for(const part of PARTS){Object.defineProperty(
this.prototype,part,{get(){return native.getUrlPart(this.#href,part)},set(value){this.href=native.setUrlPart(this.#href,
part,wellFormed(value))}})}}static canParse(url,base){return resolve(url,base)!==void 0}static parse(url,base){return URL.
canParse(url,base)?new URL(url,base):null}constructor(url,base){this.href=resolve(url,base)??""}get href(){return this.#href}set href(url){
const href=resolve(url);if(href===void 0)throw new TypeError("Invalid URL");this.#href=href;this.#replaceParams(native.getUrlPart(
href,"search"))}get origin(){return native.getUrlPart(this.#href,"origin")}get searchParams(){return this.#params}toString(){
return this.#href}toJSON(){return this.#href}}function resolve(url,base){return native.parseUrl(wellFormed(url),base===void 0?
null:wellFormed(base))}return{URL,URLSearchParams}}function matching(name,value){const wanted=wellFormed(name);return pair=>pair[0]===
wanted&&(value===void 0||pair[1]===wellFormed(value))}function describe2(thrown){const error=Object(thrown);const text2=name=>typeof error[name]==="string"?wellFormed(error[name].
slice(0,4096)):void 0;return JSON.stringify({message:text2("message")??wellFormed(show(thrown).slice(0,4096)),name:text2(
"name"),code:text2("code"),retryable:error["retryable"]===true,sqlState:text2("sqlState"),stack:text2("stack")})}function start(native,setup){
const{plugin,members}=JSON.parse(setup);const awaited=new Map;let lastId=0;const call=(message,hostFunction2)=>new Promise(
resolve=>{native.call(++lastId,message,hostFunction2);awaited.set(lastId,resolve)});const lanes=new Lanes;const send=message=>lanes.
run(join=>join("storage","alone"),()=>call(message,null).then(JSON.parse));const[{log,console},clock]=[logs(native),timers(
native)];const globals=[clock.globals,urlGlobals(native),textGlobals(native),cryptoGlobals(native)];Object.assign(globalThis,
{console,structuredClone},...globals);const ctx=Object.freeze({...hostMembers(members,call),...pluginContext(send,plugin,
log)});let found;return{adopt(exported){found={hooks:handlers(exported,"hooks"),routes:handlers(exported,"routes")};return JSON.
stringify({hooks:[...found.hooks.keys()],routes:[...found.routes.keys()]})},async invoke(group,name,event){return JSON.stringify(
await found[group].get(name)(JSON.parse(event),ctx))??"null"},expect:promise=>void promise.catch(()=>{}),answer(id,reply){
awaited.get(id)?.(reply);awaited.delete(id)},tick:clock.tick,finish:clock.clear,describe:describe2}}export{start};
