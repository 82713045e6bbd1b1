// A real OpenID provider on loopback. Its arguments: a port, and its clients as JSON.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const installed = createRequire(`${process.cwd()}/`);
const { default: Provider } = await import(pathToFileURL(installed.resolve("oidc-provider")));
const [port, clients] = process.argv.slice(2);

// As at most providers, `sub` is not the platform's id, and other claims are only in userinfo.
const platformIds = { ada: "1", bo: "2" };

const provider = new Provider(`http://localhost:${port}`, {
  clients: JSON.parse(clients),
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  cookies: { keys: ["for tests"] },
  enabledJWA: { idTokenSigningAlgValues: ["RS256", "HS256"] },
  pkce: { required: () => true },
  claims: { openid: ["sub"], profile: ["preferred_username", "platform_id"] },
  features: { devInteractions: { enabled: false } }, // its own pages load a font from the internet
  findAccount: (_, sub) => {
    const name = sub.replace("idp|", "");
    return { accountId: sub, claims: () => ({ sub, preferred_username: name, platform_id: platformIds[name] }) };
  },
});

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === "GET") {
    response.setHeader("content-type", "text/html");
    return response.end('<h1>Provider</h1><form method="post"><input name="name"><button>Continue</button></form>');
  }
  const name = new URLSearchParams(await text(request)).get("name");
  if (!name) return provider.interactionFinished(request, response, { error: "access_denied" });
  const accountId = `idp|${name}`;
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const protocol = provider.callback();
createServer((request, response) => (request.url.startsWith("/interaction/") ? interact : protocol)(request, response))
  .listen(Number(port), "127.0.0.1");
