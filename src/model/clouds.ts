// Bedrock, Vertex and Azure. Their credentials are often set for other purposes, so only a model's name chooses them.

import { AISDKError, APICallError, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { messageOf } from "../core/errors.ts";
import { keepSecret } from "../core/secrets.ts";
import { claude, gemini, gpt, OPENAI_OPTIONS } from "./families.ts";
import { accessOf, type Connection, firstSet, type Provider } from "./provider.ts";

const HOST_LABEL = /^[a-z\d-]+$/i;

const bedrock: Provider = {
  keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
  hasOtherLogins: true,
  compatibleAt: /\/v1\/?$/,
  listings: (name) => [{ name, providerId: "aws" }],
  async connect(connection, name, knownAs) {
    const access = await accessToBedrock(connection);
    const login = explainingLogin(
      "Set AWS_BEARER_TOKEN_BEDROCK, AWS's access keys or AWS_PROFILE, or run `aws sso login`",
    );
    if (/claude/.test(knownAs)) {
      const { createAmazonBedrockAnthropic } = await import("@ai-sdk/amazon-bedrock/anthropic");
      return claude(
        wrapLanguageModel({ model: createAmazonBedrockAnthropic(access)(name), middleware: login }),
        knownAs,
      );
    }
    const model = (await import("@ai-sdk/amazon-bedrock")).createAmazonBedrock(access)(name);
    // A model with no cache refuses a cache point.
    const middleware = /amazon\.nova/.test(knownAs) ? [login, withCachePoints] : login;
    return { client: wrapLanguageModel({ model, middleware }), mayThinkAloud: true };
  },
  connectEmbedding: async (connection, model) =>
    (await import("@ai-sdk/amazon-bedrock"))
      .createAmazonBedrock(await accessToBedrock(connection))
      .embeddingModel(model),
};

const vertex: Provider = {
  keyVariables: ["GOOGLE_VERTEX_API_KEY"],
  hasOtherLogins: true,
  compatibleAt: /\/openapi\/?$/,
  listings: (name) => [{ name, providerId: "google" }],
  async connect(connection, name, knownAs) {
    const middleware = explainingLogin(
      "Set GOOGLE_APPLICATION_CREDENTIALS to a key file, or run `gcloud auth application-default login`",
    );
    if (/claude/.test(knownAs)) {
      const { createGoogleVertexAnthropic } = await import("@ai-sdk/google-vertex/anthropic");
      // A key opens only Google's own models.
      const model = createGoogleVertexAnthropic(accessToVertex({ ...connection, apiKey: undefined }))(name);
      return claude(wrapLanguageModel({ model, middleware }), knownAs);
    }
    const model = (await import("@ai-sdk/google-vertex")).createGoogleVertex(accessToVertex(connection))(name);
    return gemini(wrapLanguageModel({ model, middleware }), knownAs);
  },
  connectEmbedding: async (connection, model) =>
    (await import("@ai-sdk/google-vertex")).createGoogleVertex(accessToVertex(connection)).embeddingModel(model),
};

const azure: Provider = {
  keyVariables: ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"],
  async connect(connection, deployment, knownAs) {
    const { createAzure } = await import("@ai-sdk/azure");
    return gpt(createAzure(accessToAzure(connection)).responses(deployment, { modelId: knownAs }), knownAs);
  },
  connectEmbedding: async (connection, deployment) =>
    (await import("@ai-sdk/azure")).createAzure(accessToAzure(connection)).embeddingModel(deployment),
  options: OPENAI_OPTIONS,
};

export const CLOUDS: Record<string, Provider> = { bedrock, vertex, azure };

async function accessToBedrock(connection: Connection) {
  const { apiKey, settings, env, fault } = connection;
  const region = settings?.region ?? firstSet(env, ["AWS_REGION", "AWS_DEFAULT_REGION"]) ?? "";
  if (!HOST_LABEL.test(region))
    throw fault("needs a region, such as us-east-1. Set AWS_REGION or `providers.bedrock.region`.");
  return { ...accessOf(connection), region, credentialProvider: apiKey ? undefined : await awsLogin(env, region) };
}

/** Keys in the environment, or else AWS's own chain: a profile, SSO, or the role of the container or the machine. */
async function awsLogin(env: NodeJS.ProcessEnv, region: string) {
  const set = (name: string): string | undefined => firstSet(env, [`AWS_${name}`]);
  const [accessKeyId, secretAccessKey] = [set("ACCESS_KEY_ID"), set("SECRET_ACCESS_KEY")];
  const find =
    accessKeyId && secretAccessKey && !set("PROFILE")
      ? async () => ({ accessKeyId, secretAccessKey, sessionToken: set("SESSION_TOKEN") })
      : (await import("@aws-sdk/credential-provider-node")).defaultProvider({
          profile: set("PROFILE"),
          filepath: set("SHARED_CREDENTIALS_FILE"),
          configFilepath: set("CONFIG_FILE"),
          clientConfig: { region },
        });
  return async () => {
    const credentials = await find();
    keepSecret(credentials.secretAccessKey);
    keepSecret(credentials.sessionToken);
    return credentials;
  };
}

function accessToVertex(connection: Connection) {
  const { apiKey, settings, env, fault } = connection;
  const project = settings?.project ?? firstSet(env, ["GOOGLE_VERTEX_PROJECT", "GOOGLE_CLOUD_PROJECT"]);
  const location = settings?.region ?? firstSet(env, ["GOOGLE_VERTEX_LOCATION", "GOOGLE_CLOUD_LOCATION"]) ?? "global";
  if (!apiKey && !project) throw fault("needs a project. Set GOOGLE_VERTEX_PROJECT or `providers.vertex.project`.");
  if (!HOST_LABEL.test(location)) throw fault(`needs a region such as global or us-east5, not "${location}".`);
  const googleAuthOptions = { projectId: project };
  return { ...accessOf(connection), project, location, googleAuthOptions };
}

function accessToAzure(connection: Connection) {
  const { env, fault } = connection;
  const resourceName = firstSet(env, ["AZURE_RESOURCE_NAME"]);
  const given = connection.baseURL ?? firstSet(env, ["AZURE_OPENAI_ENDPOINT"]);
  // The portal shows the endpoint with no path.
  const baseURL = given && URL.parse(given)?.pathname === "/" ? new URL("/openai/v1", given).href : given;
  if (baseURL ? !URL.canParse(baseURL) : !HOST_LABEL.test(resourceName ?? ""))
    throw fault(
      "needs an address. Set AZURE_RESOURCE_NAME to the resource's name, or AZURE_OPENAI_ENDPOINT to its URL.",
    );
  return { ...accessOf(connection), resourceName, baseURL };
}

/** A login fails before any request. As a 401 it waits for a person, as a bad key does. */
function explainingLogin(remedy: string): LanguageModelMiddleware {
  return {
    async wrapStream({ doStream, params }) {
      try {
        return await doStream();
      } catch (cause) {
        if (params.abortSignal?.aborted || AISDKError.isInstance(cause)) throw cause;
        const message = `Could not log in. ${remedy}. ${messageOf(cause)}`;
        throw new APICallError({ message, statusCode: 401, url: "", requestBodyValues: {}, cause });
      }
    },
  };
}

/** In the places of Claude's marks. Those on results are left out. */
const withCachePoints: LanguageModelMiddleware = {
  async transformParams({ params }) {
    const prompt = params.prompt.map((message) =>
      message.providerOptions?.anthropic?.cacheControl
        ? { ...message, providerOptions: { bedrock: { cachePoint: { type: "default" } } } }
        : message,
    );
    return { ...params, prompt };
  },
};
