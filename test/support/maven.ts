export const named = (group, name, version) =>
  `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;

export const pom = (content) => `<project><modelVersion>4.0.0</modelVersion>${content}</project>`;

const PLUGINS = Object.entries({ resources: "3.3.1", compiler: "3.13.0", surefire: "3.5.2", jar: "3.4.2" }).map(
  ([name, version]) => `<plugin>${named("org.apache.maven.plugins", `maven-${name}-plugin`, version)}</plugin>`,
);

/** A project with JUnit. */
export const testedPom = (dependencies = "", more = "") =>
  pom(`${named("shop", "app", 1)}
    <properties><maven.compiler.release>11</maven.compiler.release></properties>
    <dependencies><dependency>${named("junit", "junit", "4.13.2")}</dependency>${dependencies}</dependencies>
    <build><plugins>${PLUGINS.join("")}</plugins></build>${more}`);
