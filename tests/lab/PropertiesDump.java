import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Prints what Java makes of each file in a bundle: lengths and contents, on standard input. */
public final class PropertiesDump {
  private PropertiesDump() {}

  public static void main(String[] unused) throws IOException {
    var bundle = new DataInputStream(new BufferedInputStream(System.in));
    var out = new StringBuilder();
    while (bundle.available() > 0) {
      out.append(dump(bundle.readNBytes(bundle.readInt()))).append('\n');
    }
    System.out.print(out);
  }

  private static String dump(byte[] file) throws IOException {
    var properties = new Properties();
    try {
      properties.load(new ByteArrayInputStream(file));
    } catch (IllegalArgumentException badEscape) {
      return "malformed";
    }
    var entries = new TreeMap<String, String>();
    properties.forEach((key, value) -> entries.put(hex((String) key), hex((String) value)));
    return entries.entrySet().stream().map(entry -> entry + " ").collect(Collectors.joining());
  }

  // UTF-8, but a lone surrogate keeps its value, where the JDK would put a question mark.
  private static String hex(String text) {
    return text.codePoints().mapToObj(letter -> letter >= 0xd800 && letter < 0xe000
        ? String.format("ed%02x%02x", 0x80 | letter >> 6 & 63, 0x80 | letter & 63)
        : HexFormat.of().formatHex(Character.toString(letter).getBytes(StandardCharsets.UTF_8)))
        .collect(Collectors.joining());
  }
}
