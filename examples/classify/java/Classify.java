import dev.twite.Interpreter;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.util.Locale;
import javax.imageio.ImageIO;

/**
 * Prints the best class for an image: Classify MODEL.tflite IMAGE. The model takes float32 [1,
 * height, width, 1 or 3], from 0 to 1, and returns float32 [1, classes].
 */
public final class Classify {
  public static void main(String[] arguments) throws IOException {
    try (Interpreter interpreter = new Interpreter(new File(arguments[0]))) {
      BufferedImage image = ImageIO.read(new File(arguments[1]));
      int[] shape = interpreter.getInputTensor(0).shape();
      float[][][][] pixels = new float[1][shape[1]][shape[2]][];
      for (int y = 0; y < shape[1]; y++) {
        for (int x = 0; x < shape[2]; x++) {
          int column = x * image.getWidth() / shape[2];
          int row = y * image.getHeight() / shape[1];
          pixels[0][y][x] = pixel(image, column, row, shape[3]);
        }
      }

      float[][] scores = new float[1][interpreter.getOutputTensor(0).numElements()];
      interpreter.run(pixels, scores);
      int best = 0;
      for (int i = 1; i < scores[0].length; i++) {
        best = scores[0][i] > scores[0][best] ? i : best;
      }
      System.out.printf(Locale.ROOT, "class %d, score %.2f%n", best, scores[0][best]);
    }
  }

  private static float[] pixel(BufferedImage image, int x, int y, int channels) {
    // getRGB would take grey levels as linear, and brighten them.
    int rgb = image.getType() == BufferedImage.TYPE_BYTE_GRAY
        ? 0x010101 * image.getRaster().getSample(x, y, 0)
        : image.getRGB(x, y);
    float red = (rgb >> 16 & 255) / 255f;
    float green = (rgb >> 8 & 255) / 255f;
    float blue = (rgb & 255) / 255f;
    return channels == 1 ? new float[] {0.299f * red + 0.587f * green + 0.114f * blue}
                         : new float[] {red, green, blue};
  }
}
