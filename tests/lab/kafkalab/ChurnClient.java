import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

/** Reads the servers, and then counts of requests to make. It answers each line when it is done. */
public class ChurnClient {
  private static final int SESSION_MS = 20_000;

  private final Random chance = new Random(1);
  private final String servers;
  private ZooKeeper client;

  private ChurnClient(String servers) throws Exception {
    this.servers = servers;
    client = connect();
  }

  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var churn = new ChurnClient(input.readLine());
    System.out.println("ok");
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      for (int left = Integer.parseInt(line); left > 0; ) {
        left -= churn.isAnswered() ? 1 : 0;
      }
      System.out.println("ok");
    }
  }

  private ZooKeeper connect() throws Exception {
    return new ZooKeeper(servers, SESSION_MS, event -> {});
  }

  private boolean isAnswered() throws Exception {
    try {
      request();
    } catch (KeeperException.SessionExpiredException expired) {
      client = connect();
      return false;
    } catch (KeeperException.ConnectionLossException lost) {
      Thread.sleep(50);
      return false;
    } catch (KeeperException refused) {
      // A request that fails is a transaction too.
    }
    return true;
  }

  private String top() {
    return "/n" + chance.nextInt(4);
  }

  private String child() {
    return top() + "/n" + chance.nextInt(4);
  }

  private byte[] data() {
    return chance.nextInt(5) == 0 ? null : Long.toString(chance.nextLong()).getBytes(StandardCharsets.UTF_8);
  }

  private void request() throws Exception {
    var open = ZooDefs.Ids.OPEN_ACL_UNSAFE;
    switch (chance.nextInt(12)) {
      case 0 -> client.create(top(), data(), open, CreateMode.PERSISTENT);
      case 1 -> client.create(child(), data(), open, CreateMode.PERSISTENT);
      case 2 -> client.create(top() + "/s", data(), open, CreateMode.EPHEMERAL_SEQUENTIAL);
      case 3 -> client.create(top() + "/c" + chance.nextInt(99), data(), open, CreateMode.CONTAINER);
      case 4 -> client.create(top() + "/t", data(), open, CreateMode.PERSISTENT_SEQUENTIAL_WITH_TTL, null, 9_000_000);
      case 5 -> client.delete(child(), -1);
      case 6 -> client.setACL(top(), open, -1);
      case 7 -> client.setData(chance.nextBoolean() ? "/" : child(), data(), -1);
      case 8 -> client.multi(List.of(
          Op.check(top(), -1),
          Op.create(top() + "/m", data(), open, CreateMode.PERSISTENT_SEQUENTIAL),
          Op.setData(top(), data(), chance.nextInt(4) == 0 ? 1_000_000 : -1)));
      case 9 -> {
        try (var guest = connect()) {
          guest.create(top() + "/e", data(), open, CreateMode.EPHEMERAL_SEQUENTIAL);
        }
      }
      default -> client.setData(top(), data(), -1);
    }
  }
}
