// Bedrock, Vertex and Azure. Their credentials are often set for other purposes, so only a model's name chooses them.

import { AISDKError, APICallError, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { messageOf } from "../core/errors.ts";
import { claude, gemini, gpt, OPENAI_OPTIONS } from "./families.ts";
import { accessOf, type Connection, firstSet, type Provider } from "./provider.ts";

const HOST_LABEL = /^[a-z\d-]+$/i;

const bedrock: Provider = {
  keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
  hasOtherLogins: true,
  compatibleAt: /\/v1\/?$/,
  listings: (name) => [{ name, providerId: "aws" }],
  async connect(connection, name, knownAs) {
    const access = accessToBedrock(connection);
    if (/claude/.test(knownAs)) {
      const { createAmazonBedrockAnthropic } = await import("@ai-sdk/amazon-bedrock/anthropic");
      return claude(createAmazonBedrockAnthropic(access)(name), knownAs);
    }
    const model = (await import("@ai-sdk/amazon-bedrock")).createAmazonBedrock(access)(name);
    // A model with no cache refuses a cache point.
    const middleware = /amazon\.nova/.test(knownAs) ? withCachePoints : [];
    return { client: wrapLanguageModel({ model, middleware }), mayThinkAloud: true };
  },
  connectEmbedding: async (connection, model) =>
    (await import("@ai-sdk/amazon-bedrock")).createAmazonBedrock(accessToBedrock(connection)).embeddingModel(model),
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

function accessToBedrock(connection: Connection) {
  const { apiKey, settings, env, fault } = connection;
  const region = settings?.region ?? firstSet(env, ["AWS_REGION", "AWS_DEFAULT_REGION"]) ?? "";
  if (!HOST_LABEL.test(region))
    throw fault("needs a region, such as us-east-1. Set AWS_REGION or `providers.bedrock.region`.");
  const [accessKeyId, secretAccessKey, sessionToken] = ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"].map(
    (name) => firstSet(env, [`AWS_${name}`]),
  );
  if (!apiKey && !(accessKeyId && secretAccessKey))
    throw fault("needs credentials. Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
  return { ...accessOf(connection), region, accessKeyId, secretAccessKey, sessionToken };
}

function accessToVertex(connection: Connection) {
  const { apiKey, settings, env, fault } = connection;
  const project = settings?.project ?? firstSet(env, ["GOOGLE_VERTEX_PROJECT", "GOOGLE_CLOUD_PROJECT"]);
  const location = settings?.region ?? firstSet(env, ["GOOGLE_VERTEX_LOCATION", "GOOGLE_CLOUD_LOCATION"]) ?? "global";
  if (!apiKey && !project) throw fault("needs a project. Set GOOGLE_VERTEX_PROJECT or `providers.vertex.project`.");
  if (!HOST_LABEL.test(location)) throw fault(`needs a region such as global or us-east5, not "${location}".`);
  const googleAuthOptions = { projectId: project, keyFilename: firstSet(env, ["GOOGLE_APPLICATION_CREDENTIALS"]) };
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
