import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

/** Kafka's and ZooKeeper's own clients behind a line protocol, so that one JVM serves a whole run. */
public final class LabClient {
  private static final long DAY_MS = 86_400_000L;
  private static final long FIRST_TIMESTAMP_MS = 1_700_000_000_000L;
  private static final int RECORDS_PER_SEGMENT = 100;
  private static final int PATIENCE_MS = 20_000;

  private LabClient() {}

  public static void main(String[] unused) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split("\t", -1);
      try {
        System.out.println("ok " + run(words[0], words[1], Arrays.copyOfRange(words, 2, words.length)));
      } catch (Exception failure) {
        System.out.println("error " + failure.toString().replace('\n', ' '));
      }
    }
  }

  private static Object run(String command, String server, String[] args) throws Exception {
    return switch (command) {
      case "produce" -> produce(server, partition(args), number(args[2]), number(args[3]));
      case "load" -> load(server, args[0], number(args[1]));
      case "transact" -> transact(server, args[0], args[1]);
      case "read" -> read(server, partition(args));
      case "read-committed" -> readCommitted(server, partition(args));
      default -> command.startsWith("zk-") ? zooKeeper(command, server, args) : admin(command, server, args);
    };
  }

  private static int number(String text) {
    return Integer.parseInt(text);
  }

  private static List<Integer> numbers(String text) {
    return Arrays.stream(text.split(",")).map(Integer::valueOf).toList();
  }

  private static TopicPartition partition(String[] args) {
    return new TopicPartition(args[0], number(args[1]));
  }

  private static String value(int index) {
    return "record-" + index + "-" + ".".repeat(40);
  }

  private static Map<String, Object> settings(String server) {
    return new HashMap<>(Map.of("bootstrap.servers", server, "retry.backoff.ms", 20,
        "retry.backoff.max.ms", 100, "reconnect.backoff.max.ms", 100, "request.timeout.ms", 5000));
  }

  private static KafkaProducer<String, String> producer(String server) {
    var settings = settings(server);
    settings.putAll(Map.of("enable.idempotence", false, "acks", "all",
        "delivery.timeout.ms", PATIENCE_MS, "max.block.ms", PATIENCE_MS));
    return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  // One record a batch. Timestamps jump two days at records 100 and 200, which rolls the segment.
  private static int produce(String server, TopicPartition to, int first, int count) throws Exception {
    try (var producer = producer(server)) {
      for (int index = first; index < first + count; index++) {
        long time = FIRST_TIMESTAMP_MS + Math.min(index / RECORDS_PER_SEGMENT, 2) * 2 * DAY_MS + index;
        producer.send(new ProducerRecord<>(to.topic(), to.partition(), time, "k" + index, value(index))).get();
      }
    }
    return count;
  }

  private static int load(String server, String topic, int milliseconds) throws Exception {
    int sent = 0;
    try (var producer = producer(server)) {
      for (long end = System.currentTimeMillis() + milliseconds; System.currentTimeMillis() < end; sent++) {
        producer.send(new ProducerRecord<>(topic, "k" + sent % 500, value(sent).repeat(10)));
        if (sent % 20 == 0) {
          Thread.sleep(1);
        }
      }
    }
    return sent;
  }

  // Batches of several records, tombstones among them; every third transaction is aborted.
  private static int transact(String server, String topic, String compression) throws Exception {
    var settings = settings(server);
    settings.putAll(Map.of("transactional.id", topic + compression, "compression.type", compression));
    int sent = 0;
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      for (int round = 0; round < 30; round++) {
        producer.beginTransaction();
        for (int index = 0; index < 40; index++, sent++) {
          String value = sent % 11 == 0 ? null : value(sent) + UUID.randomUUID();
          producer.send(new ProducerRecord<>(topic, "k" + sent % 70, value));
        }
        producer.flush();
        if (round % 3 == 0) {
          producer.abortTransaction();
        } else {
          producer.commitTransaction();
        }
      }
    }
    return sent;
  }

  // Counts the distinct records that come back intact, stopping at the first error.
  private static int read(String server, TopicPartition from) {
    var settings = settings(server);
    settings.putAll(Map.of("fetch.max.wait.ms", 50, "auto.offset.reset", "earliest"));
    Set<String> intact = new HashSet<>();
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(from));
      long end = consumer.endOffsets(List.of(from), Duration.ofMillis(PATIENCE_MS)).get(from);
      long deadline = System.currentTimeMillis() + PATIENCE_MS / 5;
      try {
        while (consumer.position(from) < end && System.currentTimeMillis() < deadline) {
          for (var record : consumer.poll(Duration.ofMillis(100))) {
            int index = number(record.key().substring(1));
            if (record.value().equals(value(index)) && record.offset() <= index) {
              intact.add(record.key());
            }
          }
        }
      } catch (KafkaException damaged) {
        return intact.size();
      }
    }
    return intact.size();
  }

  private static int readCommitted(String server, TopicPartition from) {
    var settings = settings(server);
    settings.putAll(Map.of("fetch.max.wait.ms", 50, "auto.offset.reset", "earliest",
        "isolation.level", "read_committed"));
    int count = 0;
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(from));
      long end = consumer.endOffsets(List.of(from), Duration.ofMillis(PATIENCE_MS)).get(from);
      long deadline = System.currentTimeMillis() + PATIENCE_MS / 5;
      while (consumer.position(from) < end && System.currentTimeMillis() < deadline) {
        count += consumer.poll(Duration.ofMillis(100)).count();
      }
    }
    return count;
  }

  private static Object admin(String command, String server, String[] args) throws Exception {
    var settings = settings(server);
    settings.put("default.api.timeout.ms", PATIENCE_MS);
    try (var admin = Admin.create(settings)) {
      return switch (command) {
        case "create" -> admin.createTopics(List.of(topic(args))).all().get();
        case "delete" -> admin.deleteTopics(List.of(args[0])).all().get();
        case "trim" -> admin.deleteRecords(Map.of(partition(args),
            RecordsToDelete.beforeOffset(number(args[2])))).all().get();
        case "reassign" -> admin.alterPartitionReassignments(Map.of(partition(args),
            Optional.of(new NewPartitionReassignment(numbers(args[2]))))).all().get();
        case "online-dirs" -> admin.describeLogDirs(List.of(number(args[0]))).allDescriptions().get()
            .get(number(args[0])).values().stream().filter(dir -> dir.error() == null).count();
        case "topics" -> String.join(",", admin.listTopics().names().get());
        case "in-sync" -> admin.describeTopics(List.of(args[0])).allTopicNames().get().get(args[0])
            .partitions().stream().map(each -> String.valueOf(each.isr().size())).collect(Collectors.joining(","));
        default -> throw new IllegalArgumentException(command);
      };
    }
  }

  // Arguments: the name, the replicas ("1,2 2,1" is two partitions), then key=value settings.
  private static NewTopic topic(String[] args) {
    Map<Integer, List<Integer>> replicas = new HashMap<>();
    for (String list : args[1].split(" ")) {
      replicas.put(replicas.size(), new ArrayList<>(numbers(list)));
    }
    return new NewTopic(args[0], replicas).configs(Arrays.stream(args).skip(2)
        .map(pair -> pair.split("=", 2)).collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
  }

  // Makes the parents too. An empty text gives a znode without data.
  private static void put(ZooKeeper client, String path, String text) throws Exception {
    byte[] data = text.isEmpty() ? null : text.getBytes(StandardCharsets.UTF_8);
    try {
      client.create(path, data, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
    } catch (KeeperException.NodeExistsException exists) {
      client.setData(path, data, -1);
    } catch (KeeperException.NoNodeException orphan) {
      put(client, path.substring(0, path.lastIndexOf('/')), "");
      put(client, path, text);
    }
  }

  private static Map<String, String> tree(ZooKeeper client, String root) throws Exception {
    Map<String, String> tree = new TreeMap<>();
    for (String path : ZKUtil.listSubTreeBFS(client, root)) {
      byte[] data = client.getData(path, false, null);
      tree.put(path, data == null ? "" : new String(data, StandardCharsets.UTF_8));
    }
    return tree;
  }

  private static Object zooKeeper(String command, String server, String[] args) throws Exception {
    var client = new ZooKeeper(server, PATIENCE_MS, event -> {});
    try {
      for (int waited = 0; !client.getState().isConnected() && waited < PATIENCE_MS; waited += 10) {
        TimeUnit.MILLISECONDS.sleep(10);
      }
      String path = args[0];
      switch (command) {
        case "zk-count":
          return client.exists(path, false) == null ? 0 : client.getChildren(path, false).size();
        case "zk-get":
          return client.exists(path, false) == null
              ? "" : new String(client.getData(path, false, null), StandardCharsets.UTF_8);
        case "zk-set":
          byte[] data = args[1].isEmpty() ? null : args[1].getBytes(StandardCharsets.UTF_8);
          return client.exists(path, false) == null
              ? client.create(path, data, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT)
              : client.setData(path, data, -1).getVersion();
        case "zk-put":
          for (int index = 0; index < args.length; index += 2) {
            put(client, args[index], args[index + 1]);
          }
          return args.length / 2;
        case "zk-tree":
          return new ObjectMapper().writer().with(JsonWriteFeature.ESCAPE_NON_ASCII).writeValueAsString(tree(client, path));
        case "zk-delete-all":
          return client.exists(path, false) == null || ZKUtil.deleteRecursive(client, path, 1000);
        case "zk-fill":
          for (int index = number(args[1]); index < number(args[2]); index++) {
            client.create(path + "/n" + index, value(index).getBytes(StandardCharsets.UTF_8),
                ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
          }
          return args[2];
        case "zk-delete":
          if (client.exists(path, false) != null) {
            client.delete(path, -1);
          }
          return path;
        default:
          throw new IllegalArgumentException(command);
      }
    } finally {
      client.close();
    }
  }
}
