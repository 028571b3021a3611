// The schemas of an OpenAPI 3.0 description. Each is compiled when it is first used, since all would take a minute.
import { Ajv } from "ajv";

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

const BLANKS = { boolean: false, integer: 0, number: 0, array: [], object: {}, string: "" };
const SOME_TIME = "2020-01-01T00:00:00Z";
const formats = { "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/ };

export class Schemas {
  #description;
  #ajv = new Ajv({
    strict: false,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    logger: false,
    allErrors: true,
    code: { optimize: false },
    formats,
  });
  #added = new Set();
  #validators = new Map();

  constructor(description) {
    this.#description = description;
  }

  resolve(part) {
    const target = part?.$ref?.split("/").slice(1);
    return target ? this.resolve(target.reduce((parent, key) => parent[key], this.#description)) : part;
  }

  /** What is wrong with the value, if anything. */
  faultIn(schema, value) {
    if (!this.#validators.has(schema)) this.#validators.set(schema, this.#ajv.compile(this.#asJsonSchema(schema)));
    const validate = this.#validators.get(schema);
    if (validate(value)) return undefined;
    const faults = validate.errors.map(({ instancePath, message }) => `${instancePath} ${message}`.trim());
    return [...new Set(faults)].slice(0, 8).join("; ");
  }

  /** The keys of an object that its schema does not name. */
  unknownKeys(given, value) {
    const schema = this.resolve(given);
    if (Array.isArray(value)) return schema.items ? value.flatMap((item) => this.unknownKeys(schema.items, item)) : [];
    const forms = [schema, ...(schema.oneOf ?? []), ...(schema.anyOf ?? []), ...(schema.allOf ?? [])];
    const known = Object.assign({}, ...forms.map((form) => this.resolve(form).properties));
    if (!isObject(value) || schema.additionalProperties || Object.keys(known).length === 0) return [];
    return Object.entries(value).flatMap(([key, inner]) => (key in known ? this.unknownKeys(known[key], inner) : key));
  }

  /** Adds what is required and absent, at any depth. What is there stays as it is, right or wrong. */
  complete(given, value) {
    const schema = this.resolve(given);
    if (typeof value !== "object" || value === null) return value;
    if (schema.items && Array.isArray(value)) return value.map((item) => this.complete(schema.items, item));
    let whole = (schema.allOf ?? []).reduce((sofar, part) => this.complete(part, sofar), value);
    const forms = schema.oneOf ?? schema.anyOf;
    const form = forms?.find((each) => !this.faultIn(each, this.complete(each, whole))) ?? forms?.[0];
    if (form) whole = this.complete(form, whole);
    if (!schema.properties || !isObject(whole)) return whole;
    const { properties, required = [] } = schema;
    whole = mapValues(whole, (inner, key) => (properties[key] ? this.complete(properties[key], inner) : inner));
    for (const key of required) if (whole[key] === undefined) whole[key] = this.#blank(properties[key] ?? {});
    return whole;
  }

  /** The value that says least. Only a text takes the description's example, which gives it its real size. */
  #blank(given) {
    const schema = this.resolve(given);
    if (schema.nullable) return null;
    if (schema.enum) return schema.enum[0];
    if (schema.format === "date-time") return SOME_TIME;
    if (schema.type === "string" && typeof schema.example === "string") return schema.example;
    const form = (schema.oneOf ?? schema.anyOf)?.[0];
    return form ? this.#blank(form) : this.complete(schema, BLANKS[schema.type ?? "object"]);
  }

  /** The forms of a `oneOf` often overlap in GitHub's description, so any may fit. */
  #asJsonSchema({ $ref, nullable, oneOf, anyOf = oneOf, allOf, items, properties, discriminator, ...rest }) {
    const convert = (inner) => this.#asJsonSchema(inner);
    if ($ref) {
      const name = $ref.split("/").at(-1);
      if (!this.#added.has(name)) {
        this.#added.add(name);
        this.#ajv.addSchema(convert(this.resolve({ $ref })), name);
      }
      return { $ref: name };
    }
    const { example, examples, additionalProperties, ...plain } = rest;
    const schema = {
      ...plain,
      ...(anyOf && { anyOf: anyOf.map(convert) }),
      ...(allOf && { allOf: allOf.map(convert) }),
      ...(items && { items: convert(items) }),
      ...(properties && { properties: mapValues(properties, convert) }),
      additionalProperties: isObject(additionalProperties) ? convert(additionalProperties) : additionalProperties,
    };
    return nullable ? { if: { type: "null" }, else: schema } : schema;
  }
}
