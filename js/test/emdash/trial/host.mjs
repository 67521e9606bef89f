// Makes a call through the site's own handle on a collection.

export async function POST({ request, locals }) {
  const [path, method, ...args] = await request.json();
  return Response.json(await (await locals.cubbydb.collection(path))[method](...args));
}
