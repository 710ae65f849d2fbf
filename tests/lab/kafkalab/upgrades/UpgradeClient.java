import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** An application and its operator, behind LabClient's line protocol. Each topic has one partition. */
public final class UpgradeClient {
  private static final int PATIENCE_MS = 20_000;
  private static final Duration POLL = Duration.ofMillis(50);

  private UpgradeClient() {}

  public static void main(String[] unused) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    // Kafka's logging must not come between the answers.
    var answers = System.out;
    System.setOut(System.err);
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split("\t", -1);
      try {
        answers.println("ok " + run(words[0], words[1], Arrays.copyOfRange(words, 2, words.length)));
      } catch (Exception failure) {
        answers.println("error " + failure.toString().replace('\n', ' '));
      }
    }
  }

  private static Object run(String command, String server, String[] args) throws Exception {
    return switch (command) {
      case "produce" -> produce(server, args[0], args[1], Long.parseLong(args[2]));
      case "transact" -> transact(server, args[0], args[1]);
      case "read" -> read(server, new TopicPartition(args[0], 0));
      case "consume" -> consume(server, new TopicPartition(args[0], 0), args[1], args[2]);
      default -> admin(command, server, args);
    };
  }

  private static Map<String, Object> settings(String server, Map<String, Object> more) {
    var settings = new HashMap<>(more);
    settings.putAll(Map.of("bootstrap.servers", server, "retry.backoff.ms", 20, "retry.backoff.max.ms", 100,
        "reconnect.backoff.max.ms", 100, "request.timeout.ms", 5000, "default.api.timeout.ms", PATIENCE_MS,
        "delivery.timeout.ms", PATIENCE_MS, "max.block.ms", PATIENCE_MS, "fetch.max.wait.ms", 50,
        "auto.offset.reset", "earliest"));
    return settings;
  }

  private static KafkaProducer<String, String> producer(String server, Map<String, Object> more) {
    return new KafkaProducer<>(settings(server, more), new StringSerializer(), new StringSerializer());
  }

  private static KafkaConsumer<String, String> consumer(String server, Map<String, Object> more) {
    return new KafkaConsumer<>(settings(server, more), new StringDeserializer(), new StringDeserializer());
  }

  // Not idempotent, which the old message formats do not allow.
  private static long produce(String server, String topic, String value, long aheadMs) throws Exception {
    try (var producer = producer(server, Map.of("enable.idempotence", false, "acks", "all"))) {
      long time = System.currentTimeMillis() + aheadMs;
      return producer.send(new ProducerRecord<>(topic, 0, time, "key", value)).get().offset();
    }
  }

  // One transaction is committed, one aborted, one left open. A coordinator that forgets the open one
  // never ends it, and then no later commit can be read.
  private static String transact(String server, String topic, String value) throws Exception {
    var producer = producer(server, Map.of("transactional.id", topic, "transaction.timeout.ms", 900_000));
    try {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, value)).get();
      producer.commitTransaction();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, "aborted")).get();
      producer.abortTransaction();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, "open")).get();
    } finally {
      producer.close(Duration.ZERO);
    }
    return value;
  }

  private static String read(String server, TopicPartition from) throws TimeoutException {
    try (var consumer = consumer(server, Map.of("isolation.level", "read_committed"))) {
      consumer.assign(List.of(from));
      return String.join(",", drain(consumer, from));
    }
  }

  // As a member, so that the group itself is stored beside its offset.
  private static long consume(String server, TopicPartition from, String group, String protocol)
      throws TimeoutException {
    try (var consumer = consumer(server,
        Map.of("group.id", group, "group.protocol", protocol, "enable.auto.commit", false))) {
      consumer.subscribe(List.of(from.topic()));
      drain(consumer, from);
      consumer.commitSync();
      return consumer.position(from);
    }
  }

  private static List<String> drain(KafkaConsumer<String, String> consumer, TopicPartition from)
      throws TimeoutException {
    List<String> values = new ArrayList<>();
    long end = consumer.endOffsets(List.of(from)).get(from);
    long deadline = System.currentTimeMillis() + PATIENCE_MS;
    while (consumer.assignment().isEmpty() || consumer.position(from) < end) {
      if (System.currentTimeMillis() > deadline) {
        throw new TimeoutException("the end of " + from + " was not reached");
      }
      consumer.poll(POLL).forEach(record -> values.add(record.value()));
    }
    return values;
  }

  private static Object admin(String command, String server, String[] args) throws Exception {
    try (var admin = Admin.create(settings(server, Map.of()))) {
      return switch (command) {
        case "create" -> admin.createTopics(List.of(new NewTopic(args[0], 1, Short.parseShort(args[1]))))
            .all().get();
        case "committed" -> admin.listConsumerGroupOffsets(args[0]).partitionsToOffsetAndMetadata().get()
            .values().stream().map(each -> String.valueOf(each.offset())).collect(Collectors.joining(","));
        case "levels" -> admin.describeFeatures().featureMetadata().get().finalizedFeatures().entrySet().stream()
            .map(each -> each.getKey() + "=" + each.getValue().maxVersionLevel()).collect(Collectors.joining(" "));
        case "setting" -> admin.describeConfigs(List.of(resource(args))).all().get().get(resource(args))
            .get(args[2]).value();
        case "set" -> alter(admin, args, args[3], AlterConfigOp.OpType.SET);
        case "unset" -> alter(admin, args, null, AlterConfigOp.OpType.DELETE);
        default -> throw new IllegalArgumentException(command);
      };
    }
  }

  // Arguments: "topic" or "broker", its name, a key.
  private static ConfigResource resource(String[] args) {
    return new ConfigResource(ConfigResource.Type.valueOf(args[0].toUpperCase(Locale.ROOT)), args[1]);
  }

  private static Object alter(Admin admin, String[] args, String value, AlterConfigOp.OpType how) throws Exception {
    var change = new AlterConfigOp(new ConfigEntry(args[2], value), how);
    return admin.incrementalAlterConfigs(Map.of(resource(args), List.of(change))).all().get();
  }
}
