import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import kafka.zk.KafkaZkClient;
import kafka.zk.ZkMigrationClient;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.metadata.MetadataJsonConverters;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.image.MetadataDelta;
import org.apache.kafka.image.MetadataImage;
import org.apache.kafka.image.MetadataProvenance;
import org.apache.kafka.metadata.migration.KRaftMigrationZkWriter;
import org.apache.kafka.metadata.migration.TopicMigrationClient.TopicVisitorInterest;
import org.apache.kafka.metadata.migration.ZkMigrationLeadershipState;
import org.apache.kafka.server.common.ApiMessageAndVersion;
import org.apache.zookeeper.client.ZKClientConfig;
import scala.Option;

/**
 * The three passes that a migrating controller makes over ZooKeeper, with Kafka's own classes and no server:
 * it lists the assigned brokers, copies everything, and writes back what differs. Runs on 3.6 to 3.9.
 */
public final class CopyRoutine {
  private static final int PATIENCE_MS = 20_000;
  private static final ObjectMapper JSON = new ObjectMapper();

  private final ZkMigrationClient client;
  private final Set<Integer> awaited = new TreeSet<>();
  private final List<ApiMessageAndVersion> records = new ArrayList<>();
  private ZkMigrationLeadershipState state = ZkMigrationLeadershipState.EMPTY.withNewKRaftController(100, 1);
  private String pass;

  private CopyRoutine(ZkMigrationClient client) {
    this.client = client;
  }

  /** Each line is "migrate, zookeeper.connect, secret" or "encrypt, password, secret". */
  public static void main(String[] unused) throws Exception {
    var answers = System.out;
    System.setOut(System.err);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split("\t", -1);
      try {
        Object encoder = encoder(words[2]);
        answers.println("ok " + (words[0].equals("encrypt")
            ? method(encoderType(), "encode").invoke(encoder, new Password(words[1])) : migrate(words[1], encoder)));
      } catch (Exception failure) {
        answers.println("error " + failure.toString().replace('\n', ' '));
      }
    }
  }

  private static Method method(Class<?> owner, String name) {
    return Arrays.stream(owner.getMethods()).filter(each -> each.getName().equals(name)).findFirst().orElseThrow();
  }

  // The encoder moved from Scala to Java in 3.8.
  private static Class<?> encoderType() {
    return method(ZkMigrationClient.class, "apply").getParameterTypes()[1];
  }

  private static Object encoder(String secret) throws Exception {
    var type = encoderType();
    boolean inScala = type.getName().startsWith("kafka.");
    if (secret.isEmpty()) {
      return inScala ? method(type, "noop").invoke(null) : type.getField("NOOP").get(null);
    }
    return method(type, "encrypting")
        .invoke(null, new Password(secret), inScala ? Option.empty() : null, "AES/CBC/PKCS5Padding", 128, 1024);
  }

  // Later releases take more flags at the end.
  private static KafkaZkClient connect(String address) throws Exception {
    Object[] arguments = {address, false, PATIENCE_MS, PATIENCE_MS, 10, Time.SYSTEM, "lab", new ZKClientConfig(),
        "lab", "lab", false, false};
    var factory = method(KafkaZkClient.class, "apply");
    return (KafkaZkClient) factory.invoke(null, Arrays.copyOf(arguments, factory.getParameterCount()));
  }

  private static String migrate(String address, Object encoder) throws Exception {
    var zooKeeper = connect(address);
    var routine = new CopyRoutine((ZkMigrationClient) method(ZkMigrationClient.class, "apply").invoke(null, zooKeeper, encoder));
    var outcome = JSON.createObjectNode();
    try {
      routine.run();
    } catch (Exception failure) {
      outcome.put("failed_pass", routine.pass).put("error", failure.toString());
    } finally {
      zooKeeper.close();
    }
    outcome.set("awaited", JSON.valueToTree(routine.awaited));
    var copied = outcome.putArray("records");
    for (var record : routine.records) {
      copied.addObject().set(record.message().getClass().getSimpleName(),
          MetadataJsonConverters.writeJson(record.message(), record.version()));
    }
    return JSON.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII).writeValueAsString(outcome);
  }

  private void run() throws Exception {
    pass = "wait";
    state = client.getOrCreateMigrationRecoveryState(state);
    client.topicClient().iterateTopics(EnumSet.of(TopicVisitorInterest.TOPICS),
        (name, id, assignment) -> assignment.values().forEach(awaited::addAll));

    pass = "copy";
    state = client.claimControllerLeadership(state);
    client.readAllMetadata(records::addAll, broker -> {});
    var delta = new MetadataDelta(MetadataImage.EMPTY);
    records.forEach(record -> delta.replay(record.message()));
    var image = delta.apply(MetadataProvenance.EMPTY);

    pass = "write-back";
    state = client.setMigrationRecoveryState(state.withKRaftMetadataOffsetAndEpoch(records.size(), 1));
    writer().handleSnapshot(image, (type, message, operation) -> state = operation.apply(state));
  }

  private KRaftMigrationZkWriter writer() throws Exception {
    Object[] arguments = {client, (Consumer<String>) System.err::println};
    var constructor = KRaftMigrationZkWriter.class.getConstructors()[0];
    return (KRaftMigrationZkWriter) constructor.newInstance(Arrays.copyOf(arguments, constructor.getParameterCount()));
  }
}
