import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import kafka.raft.KafkaRaftManager;
import kafka.server.BrokerLifecycleManager;
import kafka.server.ControllerServer;
import kafka.server.KafkaBroker;
import kafka.server.metadata.ConfigRepository;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.authenticator.CredentialCache;
import org.apache.kafka.common.security.scram.ScramCredential;
import org.apache.kafka.common.utils.AppInfoParser;
import org.apache.kafka.metadata.authorizer.StandardAuthorizer;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.ServerConfig;
import org.apache.zookeeper.server.ZooKeeperServerMain;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/** A host that also runs ZooKeeper, and tells what each server holds and how far it has migrated. */
public final class MigrationHost extends ServerHost {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final String zooKeeperConfig;
  private ZooKeeperServerMain zooKeeper;
  private CompletableFuture<Void> zooKeeperRun;
  private ZooKeeper client;

  private MigrationHost(String zooKeeperConfig) {
    this.zooKeeperConfig = zooKeeperConfig;
  }

  /** After the Exit class come ZooKeeper's main class and config, by which a gate knows its process. */
  public static void main(String[] args) throws Exception {
    new MigrationHost(args[2]).serve(args[0]);
  }

  @Override
  Object run(String command, String[] args) throws Exception {
    return switch (command) {
      case "zk-start" -> startZooKeeper(args[0]);
      case "zk-stop" -> stopZooKeeper();
      case "zk-put" -> put(args[0], args[1].getBytes(StandardCharsets.UTF_8));
      case "zk-delete" -> client.exists(args[0], false) == null || ZKUtil.deleteRecursive(client, args[0], 100);
      case "zk-kind" -> Optional.ofNullable(client.exists(args[0], false))
          .map(stat -> stat.getEphemeralOwner() == 0 ? "persistent" : "ephemeral").orElse("absent");
      case "stop", "halt" -> stopWhole(command, args);
      case "status" -> JSON.writeValueAsString(status(args[0]));
      case "holdings" -> JSON.writeValueAsString(holdings(args[0], Arrays.copyOfRange(args, 1, args.length)));
      case "threads" -> String.join("\t", Thread.getAllStackTraces().keySet().stream().map(Thread::getName).toList());
      case "forget-faults" -> faults.removeIf(fault -> true);
      default -> super.run(command, args);
    };
  }

  private Object startZooKeeper(String address) throws Exception {
    var config = new ServerConfig();
    config.parse(zooKeeperConfig);
    var started = new CompletableFuture<Void>();
    zooKeeper = new ZooKeeperServerMain() {
      @Override
      protected void serverStarted() {
        started.complete(null);
      }
    };
    zooKeeperRun = inThread(() -> {
      try {
        zooKeeper.runFromConfig(config);
      } catch (Exception failure) {
        throw new CompletionException(failure);
      }
    });
    CompletableFuture.anyOf(started, zooKeeperRun).get(60, TimeUnit.SECONDS);
    client = new ZooKeeper(address, 60_000, event -> {});
    return client.exists("/", false) != null;
  }

  private Object stopZooKeeper() throws Exception {
    client.close();
    zooKeeper.close();
    return zooKeeperRun.get(30, TimeUnit.SECONDS);
  }

  // In 3.6 a migrating broker leaves its Raft client to the end of the process.
  private Object stopWhole(String command, String[] names) throws Exception {
    List<Object> clients = new ArrayList<>();
    for (String name : names) {
      Object server = servers.get(name).server();
      if (server instanceof KafkaBroker && AppInfoParser.getVersion().startsWith("3.6.")) {
        clients.add(part(server, "lifecycleManager", "kafka$server$BrokerLifecycleManager$$_channelManager",
            "controllerNodeProvider", "raftManager"));
      }
    }
    Object stopped = super.run(command, names);
    for (Object client : clients) {
      if (client instanceof KafkaRaftManager<?> manager) {
        manager.shutdown();
      }
    }
    return stopped;
  }

  private String put(String path, byte[] data) throws Exception {
    if (client.exists(path, false) != null) {
      client.setData(path, data, -1);
      return path;
    }
    String parent = path.substring(0, path.lastIndexOf('/'));
    if (!parent.isEmpty() && client.exists(parent, false) == null) {
      put(parent, null);
    }
    return client.create(path, data, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
  }

  private static Object content(Object option) {
    return option instanceof Option<?> some && some.isDefined() ? some.get() : null;
  }

  private Object roleOf(String name) throws Exception {
    Object server = servers.get(name).server();
    if (server instanceof KafkaBroker) {
      return server;
    }
    Object broker = content(part(server, "broker"));
    return broker == null ? content(part(server, "controller")) : broker;
  }

  private Map<String, String> status(String name) throws Exception {
    Object role = roleOf(name);
    if (role instanceof KafkaBroker broker) {
      return Map.of("state", broker.brokerState().name(),
          "acls", content(broker.authorizer()) instanceof StandardAuthorizer it
              && part(it, "initialLoadFuture") instanceof Future<?> load && !load.isDone() ? "awaited" : "",
          "in_quorum", part(broker, "lifecycleManager") instanceof BrokerLifecycleManager it ? it.state().name() : "",
          "controller", broker.metadataCache() == null ? "" : String.valueOf(content(broker.metadataCache().getControllerId())));
    }
    Object support = content(((ControllerServer) role).migrationSupport());
    return Map.of("driver", String.valueOf(part(support, "migrationDriver", "migrationState")));
  }

  // What this very server has in effect. Each client is "user|client id".
  private Map<String, String> holdings(String name, String[] clients) throws Exception {
    Map<String, String> found = new TreeMap<>();
    Object role = roleOf(name);
    ((Map<?, ?>) part(role, "tokenCache", "tokenIdHmacCache")).forEach((id, hmac) -> found.put("token " + id, hmac.toString()));
    if (!(role instanceof KafkaBroker broker)) {
      return found;
    }
    var configs = (ConfigRepository) part(broker.dataPlaneRequestProcessor(), "configHelper", "configRepository");
    for (String topic : CollectionConverters.asJava(broker.metadataCache().getAllTopics())) {
      configs.topicConfig(topic).forEach((key, value) -> found.put("topic " + topic + " " + key, value.toString()));
    }
    var dynamic = broker.config().dynamicConfig();
    CollectionConverters.asJava(dynamic.currentDynamicBrokerConfigs()).forEach((key, value) -> found.put("broker " + key, value));
    CollectionConverters.asJava(dynamic.currentDynamicDefaultConfigs()).forEach((key, value) -> found.put("cluster " + key, value));
    if (broker.authorizer().isDefined()) {
      for (var acl : broker.authorizer().get().acls(AclBindingFilter.ANY)) {
        found.put("acl " + acl.pattern().name() + " " + acl.entry().principal(),
            acl.pattern().patternType() + " " + acl.entry().permissionType() + " " + acl.entry().operation());
      }
    }
    var credentials = ((CredentialCache) part(broker.credentialProvider(), "credentialCache")).cache("SCRAM-SHA-256", ScramCredential.class);
    for (String each : clients) {
      String[] names = each.split("\\|");
      found.put("quota " + each, String.valueOf((long) broker.quotaManagers().produce().quota(names[0], names[1]).bound()));
      Optional.ofNullable(credentials.get(names[0]))
          .ifPresent(credential -> found.put("scram " + names[0], HexFormat.of().formatHex(credential.storedKey())));
    }
    return found;
  }

  @Override
  Future<?> change(Admin admin, String command, String[] args) {
    return switch (command) {
      case "delete" -> admin.deleteTopics(List.of(args[0])).all();
      case "reassign" -> admin.alterPartitionReassignments(Map.of(new TopicPartition(args[0], 0),
          Optional.of(new NewPartitionReassignment(Arrays.stream(args[1].split(",")).map(Integer::valueOf).toList())))).all();
      case "set" -> set(admin, new ConfigResource(ConfigResource.Type.valueOf(args[0]), args[1]), args[2], args[3]);
      case "grant" -> admin.createAcls(List.of(acl(args))).all();
      case "revoke" -> admin.deleteAcls(List.of(acl(args).toFilter())).all();
      case "limit" -> admin.alterClientQuotas(List.of(new ClientQuotaAlteration(entity(args[0], args[1]),
          List.of(new ClientQuotaAlteration.Op("producer_byte_rate", Double.valueOf(args[2])))))).all();
      case "enrol" -> admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion(args[0],
          new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096),
          args[1].getBytes(StandardCharsets.UTF_8), args[2].getBytes(StandardCharsets.UTF_8)))).all();
      default -> super.change(admin, command, args);
    };
  }

  // Group, principal, pattern type, permission, operation. A group's name may hold any character.
  private static AclBinding acl(String[] args) {
    return new AclBinding(new ResourcePattern(ResourceType.GROUP, args[0], PatternType.valueOf(args[2])),
        new AccessControlEntry(args[1], "*", AclOperation.valueOf(args[4]), AclPermissionType.valueOf(args[3])));
  }

  // An empty name is the default of its type.
  private static ClientQuotaEntity entity(String type, String name) {
    return new ClientQuotaEntity(Collections.singletonMap(type, name.isEmpty() ? null : name));
  }
}
