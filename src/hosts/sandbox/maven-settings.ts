// Maven's settings in a sandbox. Pure.
import { parseXml, XmlElement } from "@rgrove/parse-xml";

/** Where things are downloaded from. Logins are under `servers`, `proxies` and a profile's `properties`. */
const HARMLESS = /^(mirrors|pluginGroups|activeProfiles|profiles)$/;
const OF_THE_MACHINE = /^(proxies|localRepository)$/;

export const MAVEN_GLOBAL_SETTINGS = ".m2/global-settings.xml";

/**
 * Maven takes a proxy's login from its settings alone, and each sandbox has another. `mvn` and `mvnw` read this script.
 * It names the proxy in the global settings, which still hold where a project brings its own with `-s`.
 */
export const MAVEN_RC = `case " $* " in *" -gs "* | *" --global-settings"*) ;; *)
  if [ -n "\${HTTPS_PROXY:-}" ]; then
    drover_settings=$(mktemp "\${TMPDIR:-/tmp}/maven-settings.XXXXXX")
    {
      echo '<settings><proxies>'
      for drover_protocol in https http; do
        echo "$HTTPS_PROXY" | sed -E -e 's,%2B,+,g; s,%2F,/,g; s,%3D,=,g' \\
          -e "s,^http://([^:]*):([^@]*)@([^:]*):([0-9]*).*,<proxy><id>sandbox-$drover_protocol</id><protocol>$drover_protocol</protocol><username>\\\\1</username><password>\\\\2</password><host>\\\\3</host><port>\\\\4</port><nonProxyHosts>localhost|127.0.0.1</nonProxyHosts></proxy>,"
      done
      echo '</proxies>'
      sed 1d "$HOME/${MAVEN_GLOBAL_SETTINGS}"
    } >"$drover_settings"
    set -- -gs "$drover_settings" "$@"
  fi ;;
esac
`;

/** Its first line is the opening tag alone. */
export function mavenSettingsForWorkers(text: string): string {
  return rewrite(text, (name, depth) => (depth === 1 ? HARMLESS.test(name) : name !== "properties"));
}

export function mavenSettingsForSetup(text: string): string {
  return rewrite(text, (name, depth) => depth > 1 || !OF_THE_MACHINE.test(name));
}

/** Without comments, in which old logins are often kept. */
function rewrite(text: string, isKept: (name: string, depth: number) => boolean): string {
  const write = ({ name, children, text: content }: XmlElement, depth: number): string => {
    const elements = children.filter((child) => child instanceof XmlElement);
    if (depth > 0 && elements.length === 0)
      return `<${name}>${content.trim().replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</${name}>\n`;
    const kept = elements.filter((child) => isKept(child.name, depth + 1));
    return `<${name}>\n${kept.map((child) => write(child, depth + 1)).join("")}</${name}>\n`;
  };
  return write(parseXml(text.trim() || "<settings/>").root as XmlElement, 0);
}
