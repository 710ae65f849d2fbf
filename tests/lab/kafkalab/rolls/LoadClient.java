import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes steadily with acks=all, and keeps the fate of each write. It speaks as LabClient does. */
public final class LoadClient {
  private static final int PERIOD_MS = 100;
  private static final int PATIENCE_MS = 60_000;
  private static final String PADDING = ".".repeat(200);

  private final String servers;
  private final List<TopicPartition> partitions;
  private final KafkaProducer<String, String> producer;
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
  private final Map<String, Integer> fates = new ConcurrentHashMap<>();
  private long sent;

  private LoadClient(String servers, String topic, int partitionCount) {
    this.servers = servers;
    partitions = IntStream.range(0, partitionCount).mapToObj(n -> new TopicPartition(topic, n)).toList();
    var settings = settings();
    // A retry would hide the failure.
    settings.putAll(Map.of("acks", "all", "retries", 0, "enable.idempotence", false));
    producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    timer.scheduleWithFixedDelay(this::writeToEachPartition, 0, PERIOD_MS, TimeUnit.MILLISECONDS);
  }

  public static void main(String[] unused) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    String[] words = input.readLine().split("\t");
    var load = new LoadClient(words[0], words[1], Integer.parseInt(words[2]));
    System.out.println("ok");
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      try {
        System.out.println("ok " + load.run(line));
      } catch (Exception failure) {
        System.out.println("error " + failure.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  private Object run(String command) throws InterruptedException {
    return switch (command) {
      case "fates" -> fates.entrySet().stream().map(Object::toString).collect(Collectors.joining(" "));
      case "finish" -> finish();
      case "lost" -> lost();
      default -> throw new IllegalArgumentException(command);
    };
  }

  private Map<String, Object> settings() {
    return new HashMap<>(Map.of("bootstrap.servers", servers));
  }

  private void writeToEachPartition() {
    for (var to : partitions) {
      String key = String.valueOf(sent++);
      producer.send(new ProducerRecord<>(to.topic(), to.partition(), key, PADDING), (place, failure) -> {
        if (failure == null) {
          acknowledged.add(identity(place.partition(), place.offset(), key));
        }
        fates.merge(failure == null ? "acknowledged" : failure.getClass().getSimpleName(), 1, Integer::sum);
      });
    }
  }

  private static String identity(int partition, long offset, String key) {
    return partition + "/" + offset + "/" + key;
  }

  // Returns how many writes were tried.
  private long finish() throws InterruptedException {
    timer.shutdown();
    timer.awaitTermination(PATIENCE_MS, TimeUnit.MILLISECONDS);
    producer.close();
    return sent;
  }

  // Counts the acknowledged records that are not at their acknowledged offsets.
  private int lost() {
    Set<String> missing = new HashSet<>(acknowledged);
    try (var consumer = new KafkaConsumer<>(settings(), new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      var ends = consumer.endOffsets(partitions);
      long deadline = System.currentTimeMillis() + PATIENCE_MS;
      while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))
          && System.currentTimeMillis() < deadline) {
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          missing.remove(identity(record.partition(), record.offset(), record.key()));
        }
      }
    }
    return missing.size();
  }
}
