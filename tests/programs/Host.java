/** Calls the driver from compiled Java code on several threads, while the collector runs. */
public class Host {
    static native void allocate(boolean leak);

    public static void main(String[] arguments) throws InterruptedException {
        System.load(arguments[0]);
        Thread[] threads = new Thread[3];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                for (int round = 0; round < 50000; round++) {
                    allocate(round == 49999);
                }
            });
            threads[i].start();
        }
        System.gc();
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("done");
    }
}
