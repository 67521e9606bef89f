// deno.mjs ENTRY JSON

const { default: run } = await import(`./${Deno.args[0]}.mjs`);
console.log(JSON.stringify(await run(JSON.parse(Deno.args[1]))));
