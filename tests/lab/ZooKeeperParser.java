import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Properties;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;

/** For each path on its input, prints whether ZooKeeper's own parser takes that config. */
public class ZooKeeperParser {
  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var atStart = (Properties) System.getProperties().clone();
    for (String path = input.readLine(); path != null; path = input.readLine()) {
      // The parser leaves some of a config behind in these.
      System.setProperties((Properties) atStart.clone());
      for (var method : QuorumPeerConfig.class.getMethods()) {
        if (method.getName().equals("setStandaloneEnabled")) {
          method.invoke(null, true);
        }
      }
      System.out.println(verdict(path));
    }
  }

  private static String verdict(String path) {
    try {
      new QuorumPeerConfig().parse(path);
      return "accepted";
    } catch (QuorumPeerConfig.ConfigException | RuntimeException error) {
      return "rejected: " + (error.getCause() == null ? error : error.getCause());
    }
  }
}
