import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.File;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.TaggedFields;
import org.apache.kafka.common.protocol.types.Type;

/**
 * Answers questions about the Kafka release on its class path. A question is one line of words
 * between tabs; its answer is such lines, and then an empty one. Classes move between releases, so
 * they are found by reflection.
 */
public final class ReleaseOracle {
  private static final String K = "org.apache.kafka.";
  private static final List<String> PLUG_INS =
      List.of("Authorizer", "AuthenticateCallbackHandler", "KafkaPrincipalBuilder", "Login",
          "MetricsReporter", "KafkaMetricsReporter", "ReplicaSelector", "ConfigProvider",
          "SslEngineFactory", "RemoteLogMetadataManager", "PartitionAssignor", "TaskAssignor",
          "JwtRetriever", "JwtValidator");

  private final PrintStream out;
  private final Map<String, ConfigDef> scopes;

  private ReleaseOracle(PrintStream out) {
    this.out = out;
    Object broker = first(
        () -> call(scala("kafka.server.KafkaConfig"), "configDef"),
        () -> field(K + "server.config.AbstractKafkaConfig", "CONFIG_DEF")).orElseThrow();
    Object topic = first(
        () -> field(K + "storage.internals.log.LogConfig", "CONFIG"),
        () -> call(scala("kafka.log.LogConfig"), "configDefCopy")).orElseThrow();
    scopes = Map.of("broker", (ConfigDef) broker, "topic", (ConfigDef) topic);
  }

  public static void main(String[] arguments) throws Exception {
    var out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
    System.setOut(System.err); // Kafka logs there, from the first class that is loaded.
    var oracle = new ReleaseOracle(out);
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      oracle.answer(line.split("\t", -1));
      oracle.say();
      oracle.out.flush();
    }
  }

  private void answer(String[] words) throws Exception {
    switch (words[0]) {
      case "settings" -> settings();
      case "levels" -> levels();
      case "features" -> features();
      case "records" -> records();
      case "classes" -> classes();
      case "java" -> java();
      case "value" -> value(scopes.get(words[1]).configKeys().get(words[2]), words[3]);
      case "config" -> config(words);
      default -> throw new IllegalArgumentException(words[0]);
    }
  }

  private void settings() {
    var dynamic = first(
        () -> field(K + "server.config.DynamicBrokerConfig", "ALL_DYNAMIC_CONFIGS"),
        () -> call(scala("kafka.server.DynamicBrokerConfig"), "AllDynamicConfigs")).orElseThrow();
    var names = Arrays.asList(dynamic.toString().split("[\\[\\](), ]+"));
    scopes.forEach((scope, definition) -> definition.configKeys().forEach((name, key) -> say(
        scope, name, key.type, key.hasDefault() ? written(key.defaultValue) : "",
        scope.equals("broker") && names.contains(name),
        key.validator == null ? "" : key.validator.getClass().getName(),
        key.validator == null ? "" : key.validator)));
  }

  private static String written(Object value) {
    if (value instanceof Class<?> type) return type.getName();
    if (value instanceof Collection<?> items)
      return items.stream().map(ReleaseOracle::written).collect(Collectors.joining(","));
    return value == null ? "" : value.toString();
  }

  /** Says nothing where the key's own definition accepts the value. */
  private void value(ConfigDef.ConfigKey key, String text) {
    try {
      new ConfigDef().define(key).parse(Map.of(key.name, text));
    } catch (RuntimeException rejection) {
      say(rejection);
    }
  }

  /** Says nothing where the server accepts the whole config. */
  private void config(String[] words) throws Exception {
    var properties = new Properties();
    for (int at = 1; at < words.length; at += 2) properties.put(words[at], words[at + 1]);
    var maker = scala("kafka.server.KafkaConfig");
    try {
      maker.getClass().getMethod("fromProps", Properties.class, boolean.class)
          .invoke(maker, properties, false);
    } catch (InvocationTargetException rejection) {
      say(rejection.getCause());
    }
  }

  private void levels() throws Exception {
    var name = K + "server.common.MetadataVersion";
    if (first(() -> Class.forName(name)).isEmpty()) return;
    var oldest = first(() -> field(name, "MINIMUM_VERSION"), () -> field(name, "MINIMUM_KRAFT_VERSION"));
    var newest = first(() -> field(name, "LATEST_PRODUCTION"),
        () -> Class.forName(name).getMethod("latest").invoke(null));
    for (var each : Class.forName(name).getEnumConstants()) {
      if (level(each) < level(oldest.orElseThrow())) continue;
      say(level(each), call(each, "version"), call(each, "didMetadataChange"),
          level(each) <= level(newest.orElseThrow()));
    }
  }

  private void features() throws Exception {
    var features = first(
        () -> field(K + "server.common.Feature", "PRODUCTION_FEATURES"),
        () -> field(K + "server.common.Features", "PRODUCTION_FEATURES"));
    for (var feature : (List<?>) features.orElse(List.of())) {
      for (var each : (Object[]) call(feature, "featureVersions")) {
        if (level(each) == 0 || level(each) > (Short) call(feature, "latestProduction")) continue;
        var needed = ((Map<?, ?>) call(each, "dependencies")).get("metadata.version");
        say(call(feature, "featureName"), level(each),
            level(call(each, "bootstrapMetadataVersion")), needed == null ? 0 : needed);
      }
    }
  }

  private void records() throws Exception {
    for (var name : classNames()) {
      if (name.matches(".*\\.common\\.metadata\\.\\w+Record")) {
        versions("metadata", (Short) call(instance(name), "apiKey"), name, "");
      } else if (name.matches(".*(internals|group|transaction)\\.generated\\.\\w+Key")) {
        var log = name.contains("TransactionLog") ? "transactions" : "offsets";
        var keys = (Schema[]) field(name, "SCHEMAS");
        short type = (Short) call(instance(name), "apiKey");
        // Up to 4.0 a record's type is its key's version.
        for (int version = 0; version < keys.length; ++version) {
          if (keys[version] == null) continue;
          versions(log, type < 0 ? version : type, name.replaceAll("Key$", "Value"), layout(keys[version]));
        }
      }
    }
  }

  private void versions(String log, int type, String name, String keyLayout) throws Exception {
    var schemas = (Schema[]) field(name, "SCHEMAS");
    for (int version = 0; version < schemas.length; ++version) {
      if (schemas[version] == null) continue;
      say(log, type, version, name.replaceAll(".*\\.|Value$", ""), keyLayout + layout(schemas[version]));
    }
  }

  /** What decides whether bytes can be read. A reader skips tagged fields that it does not know. */
  private static String layout(Type type) {
    if (type instanceof TaggedFields) return "tags";
    if (type instanceof Schema schema)
      return Arrays.stream(schema.fields()).map(each -> layout(each.def.type)).toList().toString();
    return type.arrayElementType().map(each -> "*" + layout(each))
        .orElse(type.toString().replace("NULLABLE_", ""));
  }

  private void classes() throws Exception {
    for (var name : classNames()) {
      if (!name.matches("[\\w.]*(Authorizer|Handler|Builder|Login|Reporter|Selector|Provider|Factory"
          + "|Manager|Assignor|Retriever|Validator)")) continue;
      var type = (Class<?>) first(() -> Class.forName(name, false, getClass().getClassLoader())).orElse(null);
      if (type != null && !Modifier.isAbstract(type.getModifiers()) && isPlugIn(type)) say(name);
    }
  }

  private static boolean isPlugIn(Class<?> type) {
    if (type == null) return false;
    return (type.isInterface() && PLUG_INS.contains(type.getName().replaceAll(".*\\.", "")))
        || isPlugIn(type.getSuperclass())
        || Arrays.stream(type.getInterfaces()).anyMatch(ReleaseOracle::isPlugIn);
  }

  private void java() throws Exception {
    try (var bytes = new DataInputStream(ClassLoader.getSystemResourceAsStream("kafka/Kafka.class"))) {
      bytes.skipNBytes(6);
      say(bytes.readShort() - 44);
    }
  }

  private static List<String> classNames() throws Exception {
    var names = new ArrayList<String>();
    for (var path : System.getProperty("java.class.path").split(File.pathSeparator)) {
      if (!new File(path).getName().startsWith("kafka")) continue;
      try (var jar = new JarFile(path)) {
        jar.stream().map(entry -> entry.getName().replace('/', '.'))
            .filter(name -> name.matches("(org\\.apache\\.)?kafka\\.[\\w.]+\\.class"))
            .forEach(name -> names.add(name.replaceAll("\\.class$", "")));
      }
    }
    return names;
  }

  private void say(Object... words) {
    out.println(Arrays.stream(words).map(word -> word.toString().replaceAll("[\t\r\n]", " "))
        .collect(Collectors.joining("\t")));
  }

  /** The first of the ways that this release has. */
  @SafeVarargs
  private static Optional<Object> first(Callable<Object>... ways) {
    for (var way : ways) {
      try {
        return Optional.of(way.call());
      } catch (ReflectiveOperationException | NoClassDefFoundError absent) {
        continue;
      } catch (Exception failure) {
        throw new IllegalStateException(failure);
      }
    }
    return Optional.empty();
  }

  private static short level(Object version) throws Exception {
    return (Short) call(version, "featureLevel");
  }

  private static Object instance(String name) throws Exception {
    return Class.forName(name).getConstructor().newInstance();
  }

  private static Object scala(String name) throws Exception {
    return field(name + "$", "MODULE$");
  }

  private static Object field(String type, String name) throws Exception {
    var field = Class.forName(type).getDeclaredField(name);
    field.setAccessible(true);
    return field.get(null);
  }

  private static Object call(Object target, String name) throws Exception {
    var method = target.getClass().getMethod(name);
    method.setAccessible(true);
    return method.invoke(target);
  }
}
