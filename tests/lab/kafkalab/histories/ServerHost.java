import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.server.Server;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionReplica;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.raft.QuorumState;
import scala.Option;

/** Runs several real servers in one JVM, behind a line protocol: a warm JVM starts one in under a second. */
public class ServerHost {
  // With it, a ZooKeeper-mode broker forwards requests to the controller.
  private static final String MIGRATES = "zookeeper.metadata.migration.enable";

  record Hosted(Server server, KafkaConfig config, CompletableFuture<Void> startup) {}

  private static final class ToolExit extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  final Map<String, Hosted> servers = new ConcurrentHashMap<>();
  final List<String> faults = new CopyOnWriteArrayList<>();
  private final List<Integer> toolExits = new ArrayList<>();

  ServerHost() {}

  /** The argument is the name of the release's Exit class. */
  public static void main(String[] args) throws Exception {
    new ServerHost().serve(args[0]);
  }

  void serve(String exitClass) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err);
    catchExits(exitClass);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split("\t", -1);
      try {
        answers.println("ok " + run(words[0], Arrays.copyOfRange(words, 1, words.length)));
      } catch (Exception failure) {
        answers.println("error " + oneLine(failure));
      }
    }
    Runtime.getRuntime().halt(0);
  }

  private static String oneLine(Object text) {
    return text.toString().replace('\n', ' ');
  }

  private void catchExits(String exitClass) throws Exception {
    var type = Class.forName(exitClass + "$Procedure");
    Thread commands = Thread.currentThread();
    Object procedure = Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
      if (Thread.currentThread() == commands) {
        toolExits.add((Integer) args[0]);
        throw new ToolExit();
      }
      faults.add("exit in thread " + Thread.currentThread().getName());
      throw new IllegalStateException("the server exits");
    });
    for (String setter : List.of("setExitProcedure", "setHaltProcedure")) {
      Class.forName(exitClass).getMethod(setter, type).invoke(null, procedure);
    }
  }

  Object run(String command, String[] args) throws Exception {
    return switch (command) {
      case "format" -> tool("kafka.tools.StorageTool", args);
      case "tool" -> tool(args[0], Arrays.copyOfRange(args, 1, args.length));
      case "start" -> start(args[0], args[1]);
      case "is-up" -> servers.get(args[0]).startup().isDone();
      case "stop" -> stop(args, true);
      case "halt" -> stop(args, false);
      case "faults" -> String.join("; ", faults);
      case "commit" -> commit(args[0]);
      case "seats" -> seats(args[0]);
      default -> admin(command, args[0], Arrays.copyOfRange(args, 1, args.length));
    };
  }

  // Only main() is in every release, and it ends in an exit. A tool may catch that, so the first one counts.
  private int tool(String name, String[] args) throws Exception {
    toolExits.clear();
    try {
      Class.forName(name).getMethod("main", String[].class).invoke(null, (Object) args);
    } catch (InvocationTargetException end) {
      if (toolExits.isEmpty()) {
        throw new IllegalStateException(end.getCause());
      }
    }
    if (!toolExits.isEmpty() && toolExits.get(0) != 0) {
      throw new IllegalStateException("exit status " + toolExits.get(0));
    }
    return 0;
  }

  private String start(String name, String file) throws Exception {
    var settings = Utils.loadProps(file);
    var config = KafkaConfig.fromProps(settings, false);
    Server server = settings.containsKey("process.roles") ? new KafkaRaftServer(config, Time.SYSTEM)
        : (Server) Class.forName("kafka.server.KafkaServer").getConstructors()[0]
            .newInstance(config, Time.SYSTEM, Option.empty(), Boolean.valueOf(settings.getProperty(MIGRATES)));
    servers.put(name, new Hosted(server, config, inThread(server::startup).exceptionally(failure -> {
      faults.add(name + " does not start: " + oneLine(failure.getCause()));
      return null;
    })));
    return name;
  }

  static CompletableFuture<Void> inThread(Runnable work) {
    return CompletableFuture.runAsync(work, task -> new Thread(task).start());
  }

  // Without a controlled shutdown, the others learn of it as they would of a crash.
  private int stop(String[] names, boolean controlled) throws Exception {
    List<CompletableFuture<Void>> stops = new ArrayList<>();
    for (String name : names) {
      var hosted = servers.remove(name);
      Object config = hosted.server() instanceof KafkaRaftServer
          ? part(hosted.server(), "sharedServer", "brokerConfig") : hosted.config();
      field(config, "controlledShutdownEnable").set(config, controlled);
      stops.add(inThread(hosted.server()::shutdown));
    }
    CompletableFuture.allOf(stops.toArray(CompletableFuture<?>[]::new)).get(30, TimeUnit.SECONDS);
    return names.length;
  }

  private static Field field(Object owner, String name) throws Exception {
    var found = owner.getClass().getDeclaredField(name);
    found.setAccessible(true);
    return found;
  }

  static Object part(Object whole, String... path) throws Exception {
    Object part = whole;
    for (String step : path) {
      part = part == null ? null : field(part, step).get(part);
    }
    return part;
  }

  // The high watermark, if this controller leads. A client could only time out where none does.
  private long commit(String name) throws Exception {
    return part(servers.get(name).server(), "sharedServer", "raftManager", "client", "quorum") instanceof QuorumState quorum
        && quorum.isLeader() && part(quorum.highWatermark().orElse(null), "offset") instanceof Long mark ? mark : -1;
  }

  private static Object seats(String controller) throws Exception {
    try (var admin = Admin.create(Map.of("bootstrap.controllers", controller))) {
      var seats = new ArrayList<String>();
      for (var voter : admin.describeMetadataQuorum().quorumInfo().get().voters()) {
        // By name, since this file must also compile against the releases before 3.9.
        seats.add(voter.replicaId() + "=" + part(voter, "replicaDirectoryId"));
      }
      return String.join(" ", seats);
    }
  }

  private Object admin(String command, String server, String[] args) throws Exception {
    try (var admin = Admin.create(Map.of("bootstrap.servers", server, "retry.backoff.ms", 20, "reconnect.backoff.max.ms", 100,
        "request.timeout.ms", 10_000, "default.api.timeout.ms", 20_000))) {
      return change(admin, command, args).get();
    }
  }

  Future<?> change(Admin admin, String command, String[] args) {
    return switch (command) {
      case "create" -> admin.createTopics(Arrays.stream(args).map(ServerHost::topic).toList()).all();
      case "set-minimum" -> set(admin, new ConfigResource(ConfigResource.Type.BROKER, args[0]), "min.insync.replicas", args[1]);
      case "move" -> admin.alterPartitionReassignments(Map.of(new TopicPartition(args[0], 0),
          Optional.of(new NewPartitionReassignment(ids(args[1]))))).all();
      case "move-to-disk" -> admin.alterReplicaLogDirs(
          Map.of(new TopicPartitionReplica(args[0], 0, Integer.parseInt(args[1])), args[2])).all();
      case "set-for-broker" -> set(admin, new ConfigResource(ConfigResource.Type.BROKER, args[0]), args[1], args[2]);
      case "in-force" -> inForce(admin, new ConfigResource(ConfigResource.Type.BROKER, args[0]), args[1]);
      default -> throw new IllegalArgumentException(command);
    };
  }

  private static Future<?> inForce(Admin admin, ConfigResource broker, String key) {
    return admin.describeConfigs(List.of(broker)).values().get(broker).thenApply(config -> config.get(key).value());
  }

  static Future<?> set(Admin admin, ConfigResource resource, String key, String value) {
    var change = new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
    return admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all();
  }

  private static List<Integer> ids(String text) {
    return Arrays.stream(text.split(",")).map(Integer::valueOf).toList();
  }

  // "name 1,2,3 key=value ..." has one partition.
  private static NewTopic topic(String text) {
    String[] words = text.split(" ");
    return new NewTopic(words[0], Map.of(0, ids(words[1]))).configs(Arrays.stream(words).skip(2)
        .map(pair -> pair.split("=", 2)).collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
  }
}
